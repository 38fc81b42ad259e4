#include "node/monitor/meter.h"

namespace kindred {
namespace {

std::int64_t slice_at(Instant time) { return time.time_since_epoch() / Meter::kSliceLength; }

}  // namespace

void Meter::add(Instant now, std::uint64_t sample, std::uint64_t times) {
  const std::int64_t number = slice_at(now);
  Slice& slice = slices_[static_cast<std::uint64_t>(number) % kSlices];
  if (slice.number != number) {
    earlier_.merge(slice.samples);
    slice.samples.clear();
    slice.number = number;
  }
  slice.samples.add(sample, times);
  count_ += times;
}

Histogram Meter::since_start() const {
  Histogram all = earlier_;
  for (const Slice& slice : slices_) all.merge(slice.samples);
  return all;
}

Histogram Meter::last_minute(Instant now) const { return slices_between(slice_at(now) - kSlices + 1, slice_at(now)); }

Histogram Meter::last_slice(Instant now) const { return slices_between(slice_at(now) - 1, slice_at(now) - 1); }

Histogram Meter::slices_between(std::int64_t first, std::int64_t last) const {
  Histogram samples;
  for (const Slice& slice : slices_) {
    if (slice.number >= first && slice.number <= last) samples.merge(slice.samples);
  }
  return samples;
}

}  // namespace kindred
