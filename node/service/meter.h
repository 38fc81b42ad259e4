#pragma once

#include <array>
#include <cstdint>

#include "base/time.h"

namespace kindred {

// Samples, counted in ranges that are each at most an eighth as wide as their values.
class Distribution {
 public:
  void add(std::uint64_t sample, std::uint64_t times = 1);
  void merge(const Distribution& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t sum() const { return sum_; }

  // A value that this many in a hundred of the samples do not exceed. Zero if there are none.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const;

 private:
  static constexpr std::size_t kRanges = 256;

  std::array<std::uint64_t, kRanges> ranges_{};
  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t largest_ = 0;
};

struct MeterReading {
  std::uint64_t total = 0;  // Samples since the start.
  Distribution last_minute;

  void merge(const MeterReading& other);
};

// Remembers about the last minute of samples, in constant space.
class Meter {
 public:
  void add(Instant now, std::uint64_t sample = 0, std::uint64_t times = 1);

  // For events that are counted elsewhere.
  void raise_total(Instant now, std::uint64_t total) { add(now, 0, total - total_); }

  [[nodiscard]] MeterReading read(Instant now) const;

 private:
  static constexpr std::chrono::seconds kSliceLength{5};
  static constexpr std::int64_t kSlices = 12;

  struct Slice {
    std::int64_t number = 0;
    Distribution samples;
  };

  std::array<Slice, kSlices> slices_;
  std::uint64_t total_ = 0;
};

}  // namespace kindred
