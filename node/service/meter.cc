#include "node/service/meter.h"

#include <algorithm>
#include <bit>

namespace kindred {
namespace {

// A sample's range is named by its top four bits and how far they were shifted.
std::size_t range_of(std::uint64_t sample) {
  const std::size_t shift = std::bit_width(sample | 15) - 4;
  return 8 * shift + (sample >> shift);
}

std::uint64_t top_of(std::size_t range) {
  const std::size_t shift = std::max<std::size_t>(range / 8, 1) - 1;
  return ((range - 8 * shift + 1) << shift) - 1;
}

}  // namespace

void Distribution::add(std::uint64_t sample, std::uint64_t times) {
  ranges_[std::min(range_of(sample), kRanges - 1)] += times;
  count_ += times;
  sum_ += sample * times;
  largest_ = std::max(largest_, sample);
}

void Distribution::merge(const Distribution& other) {
  for (std::size_t range = 0; range < kRanges; ++range) ranges_[range] += other.ranges_[range];
  count_ += other.count_;
  sum_ += other.sum_;
  largest_ = std::max(largest_, other.largest_);
}

std::uint64_t Distribution::percentile(unsigned percent) const {
  std::uint64_t seen = 0;
  for (std::size_t range = 0; range < kRanges - 1; ++range) {
    seen += ranges_[range];
    if (seen * 100 >= count_ * percent) return std::min(top_of(range), largest_);
  }
  return largest_;
}

void MeterReading::merge(const MeterReading& other) {
  total += other.total;
  last_minute.merge(other.last_minute);
}

void Meter::add(Instant now, std::uint64_t sample, std::uint64_t times) {
  const std::int64_t number = now.time_since_epoch() / kSliceLength;
  Slice& slice = slices_[static_cast<std::uint64_t>(number) % kSlices];
  if (slice.number != number) slice = {number, {}};
  slice.samples.add(sample, times);
  total_ += times;
}

MeterReading Meter::read(Instant now) const {
  MeterReading reading{.total = total_};
  for (const Slice& slice : slices_) {
    if (slice.number > now.time_since_epoch() / kSliceLength - kSlices) reading.last_minute.merge(slice.samples);
  }
  return reading;
}

}  // namespace kindred
