#include "api/http/multipart.h"

#include <fmt/core.h>

namespace kindred::http {

std::string Multipart::content_type() const { return fmt::format("{}; boundary={}", kMultipart, boundary_); }

// Python's client loses a sibling without the line break before the first boundary, or the one after the last.
std::string Multipart::part(const Headers& headers, std::string_view body) const {
  std::string bytes = "\r\n--" + boundary_ + "\r\n";
  append_headers(bytes, headers);
  bytes.append("\r\n").append(body);
  return bytes;
}

std::string Multipart::json_part(std::string_view json) const {
  return part({{"Content-Type", std::string(kJson)}}, json);
}

std::string Multipart::end() const { return "\r\n--" + boundary_ + "--\r\n"; }

}  // namespace kindred::http
