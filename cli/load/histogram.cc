#include "cli/load/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kindred {
namespace {

// A bin keeps the eight leading bits of a duration, so each doubling has 128 of them.
constexpr std::uint64_t kBinsPerDoubling = 128;

std::size_t bin_of(std::uint64_t microseconds) {
  const std::uint64_t dropped_bits = std::bit_width(microseconds / (2 * kBinsPerDoubling));
  return dropped_bits * kBinsPerDoubling + (microseconds >> dropped_bits);
}

Duration top_of(std::size_t bin) {
  const std::uint64_t dropped_bits = std::max<std::uint64_t>(bin / kBinsPerDoubling, 1) - 1;
  return Duration(((bin - dropped_bits * kBinsPerDoubling + 1) << dropped_bits) - 1);
}

}  // namespace

void Histogram::add(Duration duration) {
  const std::size_t bin = bin_of(duration.count());
  if (bin >= bins_.size()) bins_.resize(bin + 1);
  ++bins_[bin];
  ++count_;
  max_ = std::max(max_, duration);
}

Duration Histogram::quantile(double share) const {
  const auto wanted = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
    seen += bins_[bin];
    if (seen >= wanted) return std::min(top_of(bin), max_);
  }
  return max_;
}

Json to_json(const Histogram& latency) {
  const auto ms = [](Duration duration) { return std::chrono::duration<double, std::milli>(duration).count(); };
  return Json::Object{{"requests", latency.count()},
                      {"p50_ms", ms(latency.quantile(0.5))},
                      {"p99_ms", ms(latency.quantile(0.99))},
                      {"p999_ms", ms(latency.quantile(0.999))},
                      {"max_ms", ms(latency.max())}};
}

}  // namespace kindred
