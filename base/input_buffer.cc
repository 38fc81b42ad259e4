#include "base/input_buffer.h"

#include <algorithm>
#include <cstring>

namespace kindred {

std::span<char> InputBuffer::space() {
  constexpr std::size_t kSmallest = 4096;
  constexpr std::size_t kLargestIdle = std::size_t{128} * 1024;
  const bool was_filled = end_ == bytes_.size();
  const std::size_t held = end_ - start_;
  if (start_ > 0) std::memmove(bytes_.data(), bytes_.data() + start_, held);
  start_ = 0;
  end_ = held;
  if (held == bytes_.size() || (was_filled && bytes_.size() < kLargestIdle)) {
    bytes_.resize(std::max(kSmallest, 2 * bytes_.size()));
  } else if (held < kSmallest && bytes_.size() > kLargestIdle) {
    bytes_.resize(kSmallest);
    bytes_.shrink_to_fit();
  }
  return std::span(bytes_).subspan(held);
}

}  // namespace kindred
