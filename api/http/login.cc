#include "api/http/login.h"

#include "base/ascii.h"
#include "proto/base64.h"

namespace kindred::http {

std::optional<Credentials> credentials_in(const Request& request) {
  constexpr std::string_view kScheme = "Basic ";
  const std::string header = request.header("Authorization").value_or("");
  if (!starts_in_any_case(header, kScheme)) return std::nullopt;
  const std::string pair = from_base64(trimmed(std::string_view(header).substr(kScheme.size()))).value_or("");
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return Credentials{pair.substr(0, colon), pair.substr(colon + 1)};
}

Response refusal_of(const Caller& caller, const Error& error) {
  Response response = error_response(error);
  if (!caller.must_log_in()) return response;
  if (!caller.is_encrypted()) {
    response.status = 426;
    response.headers.push_back({"Upgrade", "TLS/1.3, HTTP/1.1"});
  } else if (error.code == ErrorCode::overload) {
    response.status = 429;
    response.headers.push_back({"Retry-After", std::to_string(LoginLimiter::kInterval / std::chrono::seconds(1))});
  } else if (error.code == ErrorCode::forbidden && caller.user() == nullptr) {
    response.status = 401;
    response.headers.push_back({"WWW-Authenticate", R"(Basic realm="Kindred", charset="UTF-8")"});
  }
  return response;
}

}  // namespace kindred::http
