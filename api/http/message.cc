#include "api/http/message.h"

#include <array>
#include <ctime>

#include "api/http/escaping.h"
#include "base/ascii.h"

namespace kindred::http {
namespace {

constexpr const char* kDateFormat = "%a, %d %b %Y %H:%M:%S GMT";

std::optional<std::string> find_in(const std::map<std::string, std::string, std::less<>>& map, std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

Response marked_if(bool partial, Response response) {
  if (partial) response.headers.push_back({"X-Kindred-Partial", "true"});
  return response;
}

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid:
    case ErrorCode::unsupported:
      return 400;
    case ErrorCode::forbidden:
      return 403;
    case ErrorCode::not_found:
    case ErrorCode::unknown_type:
      return 404;
    case ErrorCode::conflict:
    case ErrorCode::too_many_siblings:
      return 409;
    case ErrorCode::gone:
      return 410;
    case ErrorCode::precondition_failed:
      return 412;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::unavailable:
    case ErrorCode::timeout:
    case ErrorCode::outcome_unknown:
    case ErrorCode::overload:
      return 503;
    case ErrorCode::disk_full:
      return 507;
    default:
      return 500;
  }
}

std::optional<std::string> Request::header(std::string_view name) const {
  std::optional<std::string> joined;
  for (const Header& candidate : headers) {
    if (!equal_in_any_case(candidate.name, name)) continue;
    (joined ? joined->append(", ") : joined.emplace()) += candidate.value;
  }
  return joined;
}

std::optional<std::string> Request::parameter(std::string_view name) const { return find_in(parameters, name); }
std::optional<std::string> Request::capture(std::string_view name) const { return find_in(captures, name); }

std::string Request::media_type() const {
  const std::string content_type = header("Content-Type").value_or("");
  return lower_case(trimmed(split(content_type, ";").front()));
}

Response typed_response(std::string_view content_type, std::string body) {
  return {200, {{"Content-Type", std::string(content_type)}}, std::move(body)};
}

Response json_response(const Json& document) { return typed_response(kJson, document.dump()); }

Response text_response(int status, std::string_view line) {
  return {status, {{"Content-Type", "text/plain"}}, std::string(line) + '\n'};
}

Response error_response(const Error& error) {
  Response response = text_response(status_of(error.code), error.message);
  response.cause = error.code;
  return response;
}

void append_headers(std::string& out, const Headers& headers) {
  for (const Header& header : headers) {
    out.append(escape_header_name(header.name)).append(": ").append(escape_header_value(header.value)).append("\r\n");
  }
}

std::string format_date(WallTime time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), kDateFormat, gmtime_r(&seconds, &fields))};
}

std::optional<WallTime> parse_date(const std::string& text) {
  // HTTP has two obsolete forms that a server must still take.
  for (const char* format : {kDateFormat, "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"}) {
    std::tm fields{};
    const char* const rest = strptime(text.c_str(), format, &fields);
    if (rest != nullptr && *rest == '\0') return WallTime(std::chrono::seconds(timegm(&fields)));
  }
  return std::nullopt;
}

}  // namespace kindred::http
