#pragma once

#include <array>
#include <cstdint>

#include "base/histogram.h"

namespace kindred {

// Remembers all of its samples, and which came in about the last minute, in bounded space.
class Meter {
 public:
  static constexpr std::chrono::seconds kSliceLength{2};

  void add(Instant now, std::uint64_t sample = 0, std::uint64_t times = 1);

  // For events that are counted elsewhere.
  void raise_total(Instant now, std::uint64_t total) { add(now, 0, total - count_); }

  [[nodiscard]] Histogram since_start() const;
  [[nodiscard]] Histogram last_minute(Instant now) const;

  // The samples of the last kSliceLength that has ended.
  [[nodiscard]] Histogram last_slice(Instant now) const;

 private:
  static constexpr std::int64_t kSlices = 30;

  struct Slice {
    std::int64_t number = 0;
    Histogram samples;
  };

  [[nodiscard]] Histogram slices_between(std::int64_t first, std::int64_t last) const;

  std::array<Slice, kSlices> slices_;
  Histogram earlier_;  // Takes a slice's samples when its place is needed.
  std::uint64_t count_ = 0;
};

}  // namespace kindred
