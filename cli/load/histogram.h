#pragma once

#include <cstdint>
#include <vector>

#include "base/json.h"
#include "base/time.h"

namespace kindred {

// Counts durations in little memory, each to within 1%.
class Histogram {
 public:
  void add(Duration duration);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] Duration max() const { return max_; }

  // What this share of the durations did not exceed; never an underestimate. Zero if there are none.
  [[nodiscard]] Duration quantile(double share) const;

 private:
  std::vector<std::uint64_t> bins_;
  std::uint64_t count_ = 0;
  Duration max_{};
};

// The count, the quantiles and the maximum, in milliseconds.
[[nodiscard]] Json to_json(const Histogram& latency);

}  // namespace kindred
