#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kindred {

enum class Base64 {
  standard,
  url,  // With - and _, and no padding.
};

[[nodiscard]] std::string to_base64(std::string_view bytes, Base64 alphabet = Base64::standard);

// Empty if the text is malformed.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text, Base64 alphabet = Base64::standard);

}  // namespace kindred
