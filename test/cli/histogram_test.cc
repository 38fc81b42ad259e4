#include "cli/load/histogram.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("a quantile is never under the truth, nor one percent over it") {
  for (const std::int64_t step : {1, 7, 1000}) {
    Histogram histogram;
    for (std::int64_t i = 1; i <= 1000; ++i) histogram.add(Duration(i * step));
    for (std::int64_t eighths = 1; eighths <= 8; ++eighths) {
      const std::int64_t truth = 125 * eighths * step;
      const std::int64_t estimate = histogram.quantile(static_cast<double>(eighths) / 8).count();
      CHECK(estimate >= truth);
      CHECK(estimate <= truth + truth / 100);
    }
  }
}

}  // namespace kindred
