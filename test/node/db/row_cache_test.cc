#include "node/db/row_cache.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "node/db/row_table.h"

namespace kindred {
namespace {

TEST_CASE("a row cache gives a row's latest value or nothing, however often its ring is overwritten") {
  std::mt19937 random(GENERATE(1, 2, 3));
  RowCache cache(20'000);
  std::map<std::string, RowChange> model;
  int hits = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::string row = "row" + std::to_string(random() % 300);
    if (random() % 2 == 0) {
      const std::size_t size = random() % 50 == 0 ? 3000 : random() % 200;
      model[row] = random() % 10 == 0 ? RowChange() : std::string(size, static_cast<char>(step));
      cache.set(row, model[row]);
    } else if (const std::optional<RowView> found = cache.find(row)) {
      ++hits;
      REQUIRE((*found == RowView(model.at(row))));
    }
  }
  CHECK(hits > 2000);
}

}  // namespace
}  // namespace kindred
