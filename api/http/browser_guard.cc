#include "api/http/browser_guard.h"

#include <algorithm>

#include "api/security/caller.h"
#include "base/ascii.h"
#include "base/text.h"

namespace kindred::http {
namespace {

// Unlike Request::header(), it makes no copy. Empty if there is none.
std::string_view first_value(const Headers& headers, std::string_view name) {
  for (const Header& header : headers) {
    if (header.name.size() == name.size() && equal_in_any_case(header.name, name)) return header.value;
  }
  return {};
}

// Browsers send Sec-Fetch-Site only over TLS and to loopback, and Origin with any request that can change data or whose
// answer a page can read.
bool is_from_another_site(const Headers& headers) {
  const std::string_view site = first_value(headers, "Sec-Fetch-Site");
  if (!site.empty() && site != "same-origin" && site != "none") return true;
  const std::string_view origin = first_value(headers, "Origin");
  if (origin.empty() || site == "same-origin") return false;  // A proxy may have changed Host.
  const std::size_t scheme_end = origin.find("://");
  return scheme_end == std::string_view::npos ||
         !equal_in_any_case(origin.substr(scheme_end + 3), first_value(headers, "Host"));
}

// Whether the host is an IP address or a local name, which no outside DNS server can point at this node.
bool is_safe_from_rebinding(std::string_view name) {
  const bool is_address = name.starts_with('[') || name.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address || name.find('.') == std::string_view::npos || name.ends_with(".localhost");
}

bool looks_like_a_browser(const Headers& headers) {
  return first_value(headers, "User-Agent").starts_with("Mozilla/") || !first_value(headers, "Origin").empty() ||
         first_value(headers, "Accept-Language").size() > 1;  // Node.js sends "*".
}

}  // namespace

Status check_site(const Request& request, Access access) {
  if (!is_from_another_site(request.headers)) return Ok{};
  const bool follows_link = request.method == "GET" && first_value(request.headers, "Sec-Fetch-Dest") == "document";
  if (follows_link && access <= Access::monitor) return Ok{};
  return Error{ErrorCode::forbidden, "a page of another site may not use this API; type the address in yourself"};
}

// On a port that is not loopback, only browsers are checked. Riak's clients use all kinds of host names, and an
// attacker who can reach such a port directly has no need of DNS rebinding.
Status check_host(const Request& request, Caller& caller) {
  const std::string_view host = first_value(request.headers, "Host");
  const std::string_view name = host.substr(0, host.rfind(':'));
  if (caller.is_encrypted() || is_safe_from_rebinding(name)) return Ok{};
  if (!caller.is_on_loopback_port() && !looks_like_a_browser(request.headers)) return Ok{};
  const auto is_it = [name](const std::string& known) { return equal_in_any_case(known, name); };
  if (std::ranges::any_of(caller.authenticator().options().http_names, is_it)) return Ok{};
  return Error{ErrorCode::forbidden,
               "this node does not answer to " + quote(name) + "; use its IP address, or add that to its --http-names"};
}

std::string_view sandbox_headers_for(const Response& response) {
  constexpr std::string_view kLines =
      "Content-Security-Policy: sandbox; default-src 'none'; frame-ancestors 'none'\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\n"
      "X-Content-Type-Options: nosniff\r\n";
  if (response.status == 204) return {};
  if (first_value(response.headers, "Content-Security-Policy").empty()) return kLines;
  const std::size_t second = kLines.find('\n') + 1;
  const bool says_nosniff = !first_value(response.headers, "X-Content-Type-Options").empty();
  return kLines.substr(second, says_nosniff ? kLines.find('\n', second) + 1 - second : std::string_view::npos);
}

}  // namespace kindred::http
