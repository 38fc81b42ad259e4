#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

namespace kindred {

// Seven bits a byte, the lowest first, with the top bit set on all but the last. Gives the end of what it wrote.
template <std::output_iterator<char> Out>
Out put_varint(Out out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

inline void append_varint(std::string& out, std::uint64_t number) { put_varint(std::back_inserter(out), number); }

[[nodiscard]] constexpr std::size_t varint_size(std::uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }

// Takes one from the front of `bytes`. False if it is cut short or does not fit.
[[nodiscard]] inline bool take_varint(std::string_view& bytes, std::uint64_t& number) {
  constexpr std::size_t kLongest = 10;
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < kLongest && index < bytes.size(); ++index) {
    const auto byte = static_cast<std::uint8_t>(bytes[index]);
    sum |= static_cast<std::uint64_t>(byte & 0x7f) << (7 * index);
    if (byte >= 0x80) continue;
    number = sum;
    bytes.remove_prefix(index + 1);
    return index + 1 < kLongest || byte <= 1;
  }
  return false;
}

// Interleaves negative and positive numbers, so that small ones of either sign make short varints.
[[nodiscard]] constexpr std::uint64_t to_zigzag(std::int64_t number) {
  return static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
}

[[nodiscard]] constexpr std::int64_t from_zigzag(std::uint64_t zigzag) {
  return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

}  // namespace kindred
