#include "node/service/term_filter.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

TEST_CASE("a cheap pattern gets through a page at once, and a costly one through a row") {
  const std::vector<ScanRow> rows(100, {.position = {std::string(4000, 'a'), "key"}});
  CHECK(*TermFilter("^a", false).match(rows) == std::vector<bool>(100, true));
  CHECK(*TermFilter("^a", true).match(rows) == std::vector<bool>(100, false));
  CHECK(*TermFilter("a[ab]{1000}c", false).match(rows) == std::vector<bool>{false});
}

}  // namespace
}  // namespace kindred
