#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace kindred::chat {

// In decimal, so that keys which hold numbers of one width sort as the numbers do.
[[nodiscard]] inline std::string zero_padded(std::uint64_t value, std::size_t width) {
  const std::string digits = std::to_string(value);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

}  // namespace kindred::chat
