#pragma once

#include <cstdint>
#include <vector>

#include "base/json.h"
#include "base/time.h"

namespace kindred {

// Counts samples in little memory: exactly below 256, and to within 1% above. It allocates only for a sample that is
// larger than any that it has had. A plain record, so that nodes can send it to each other.
struct Histogram {
  std::vector<std::uint64_t> bins;
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
  std::uint64_t largest = 0;

  void add(std::uint64_t sample, std::uint64_t times = 1);
  void add(Duration duration) { add(static_cast<std::uint64_t>(duration.count())); }
  void merge(const Histogram& other);
  void clear();

  // What this share of the samples did not exceed; never an underestimate. Zero if there are none.
  [[nodiscard]] std::uint64_t quantile(double share) const;

  // How many samples were at most `bound`. Those within 1% of it may be left out.
  [[nodiscard]] std::uint64_t count_up_to(std::uint64_t bound) const;
};

// Of a histogram of durations: the count, and the quantiles and the maximum in milliseconds.
[[nodiscard]] Json to_json(const Histogram& latency);

}  // namespace kindred
