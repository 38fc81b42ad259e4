#include "base/histogram.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("a quantile is never under the truth, nor one percent over it") {
  for (const std::uint64_t step : {1, 7, 1000}) {
    Histogram histogram;
    for (std::uint64_t i = 1; i <= 1000; ++i) histogram.add(i * step);
    for (std::uint64_t eighths = 1; eighths <= 8; ++eighths) {
      const std::uint64_t truth = 125 * eighths * step;
      const std::uint64_t estimate = histogram.quantile(static_cast<double>(eighths) / 8);
      CHECK(estimate >= truth);
      CHECK(estimate <= truth + truth / 100);
    }
  }
}

TEST_CASE("merged histograms count the samples of both") {
  Histogram small;
  Histogram large;
  for (std::uint64_t i = 1; i <= 100; ++i) small.add(i);
  large.add(1'000'000, 5);
  small.merge(large);
  CHECK(small.count_up_to(25) == 25);
  CHECK(small.count_up_to(999'999) == 100);
  CHECK(small.count_up_to(1'010'000) == 105);
  CHECK(small.sum == 5'005'050);
  CHECK(small.quantile(1) == 1'000'000);
}

}  // namespace kindred
