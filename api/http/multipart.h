#pragma once

#include <string>
#include <string_view>

#include "api/http/message.h"

namespace kindred::http {

inline constexpr std::string_view kMultipart = "multipart/mixed";

// Writes a multipart/mixed body: any number of parts, then the end.
class Multipart {
 public:
  // The boundary must be random, so that no stored value can hold it.
  explicit Multipart(std::string boundary) : boundary_(std::move(boundary)) {}

  [[nodiscard]] std::string content_type() const;
  [[nodiscard]] std::string part(const Headers& headers, std::string_view body) const;
  [[nodiscard]] std::string json_part(std::string_view json) const;
  [[nodiscard]] std::string end() const;

 private:
  std::string boundary_;
};

}  // namespace kindred::http
