#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kindred::datatypes {

// Estimates how many distinct members were added, in 2^precision bytes.
struct HyperLogLog {
  static constexpr std::uint8_t kMinPrecision = 4;
  static constexpr std::uint8_t kMaxPrecision = 16;

  // A hash's first bits choose a register, which keeps the latest position seen of the first 1 in the other bits.
  // There are none until a precision is set.
  std::vector<std::uint8_t> registers;

  [[nodiscard]] int precision() const;
  [[nodiscard]] int max_rank() const { return 65 - precision(); }

  // Afterwards it is as if it had always had at most this precision.
  void limit_precision(int limit);

  // A precision must have been set.
  void add(std::string_view member);

  // Takes the lower of the two precisions.
  void merge(HyperLogLog other);

  [[nodiscard]] std::int64_t estimate() const;

  bool operator==(const HyperLogLog&) const = default;
};

}  // namespace kindred::datatypes
