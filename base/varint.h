#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kindred {

// Seven bits a byte, the lowest first, with the top bit set on all but the last.
void append_varint(std::string& out, std::uint64_t number);

// Takes one from the front of `bytes`. False if it is cut short or does not fit.
[[nodiscard]] bool take_varint(std::string_view& bytes, std::uint64_t& number);

// Interleaves negative and positive numbers, so that small ones of either sign make short varints.
[[nodiscard]] constexpr std::uint64_t to_zigzag(std::int64_t number) {
  return static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
}

[[nodiscard]] constexpr std::int64_t from_zigzag(std::uint64_t zigzag) {
  return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

}  // namespace kindred
