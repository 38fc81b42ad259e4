#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace kindred {

// Bytes that have come from a stream and not yet been used. It grows as they come and shrinks when they have gone.
class InputBuffer {
 public:
  // Where the next bytes should be read to; never empty. It invalidates earlier views.
  [[nodiscard]] std::span<char> space();
  void commit(std::size_t bytes_read) { end_ += bytes_read; }

  [[nodiscard]] std::string_view unread() const { return {bytes_.data() + start_, end_ - start_}; }
  void consume(std::size_t count) { start_ += count; }

 private:
  std::string bytes_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

}  // namespace kindred
