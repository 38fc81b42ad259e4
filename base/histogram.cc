#include "base/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kindred {
namespace {

// A bin keeps the eight leading bits of a sample, so each doubling has 128 of them.
constexpr std::uint64_t kBinsPerDoubling = 128;

std::size_t bin_of(std::uint64_t sample) {
  const std::uint64_t dropped_bits = std::bit_width(sample / (2 * kBinsPerDoubling));
  return dropped_bits * kBinsPerDoubling + (sample >> dropped_bits);
}

std::uint64_t top_of(std::size_t bin) {
  const std::uint64_t dropped_bits = std::max<std::uint64_t>(bin / kBinsPerDoubling, 1) - 1;
  return ((bin - dropped_bits * kBinsPerDoubling + 1) << dropped_bits) - 1;
}

}  // namespace

void Histogram::add(std::uint64_t sample, std::uint64_t times) {
  const std::size_t bin = bin_of(sample);
  if (bin >= bins.size()) bins.resize(bin + 1);
  bins[bin] += times;
  count += times;
  sum += sample * times;
  largest = std::max(largest, sample);
}

void Histogram::merge(const Histogram& other) {
  bins.resize(std::max(bins.size(), other.bins.size()));
  for (std::size_t bin = 0; bin < other.bins.size(); ++bin) bins[bin] += other.bins[bin];
  count += other.count;
  sum += other.sum;
  largest = std::max(largest, other.largest);
}

void Histogram::clear() {
  bins.clear();
  count = sum = largest = 0;
}

std::uint64_t Histogram::quantile(double share) const {
  const auto wanted = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count)));
  std::uint64_t seen = 0;
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    seen += bins[bin];
    if (seen >= wanted) return std::min(top_of(bin), largest);
  }
  return largest;
}

std::uint64_t Histogram::count_up_to(std::uint64_t bound) const {
  std::uint64_t seen = 0;
  for (std::size_t bin = 0; bin < bins.size() && top_of(bin) <= bound; ++bin) seen += bins[bin];
  return seen;
}

Json to_json(const Histogram& latency) {
  const auto ms = [](std::uint64_t microseconds) { return static_cast<double>(microseconds) / 1000; };
  return Json::Object{{"requests", latency.count},
                      {"p50_ms", ms(latency.quantile(0.5))},
                      {"p99_ms", ms(latency.quantile(0.99))},
                      {"p999_ms", ms(latency.quantile(0.999))},
                      {"max_ms", ms(latency.largest)}};
}

}  // namespace kindred
