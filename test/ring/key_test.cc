#include "ring/key.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <vector>

namespace kindred {

TEST_CASE("hashes and arcs never change, because stored data depends on them") {
  const ObjectKey roster{{.name = "NA1_roster"}, "sum1234"};
  const ObjectKey binary{{"maps", std::string("\0\xff", 2)}, std::string(300, 'k')};
  CHECK(hash_of(roster) == 0x4942107178acbdfcU);
  CHECK(hash_of(binary) == 0x9781b2bc86f7f3ffU);
  CHECK(arc_of(roster) == 293);
  CHECK(arc_of(binary) == 606);
  CHECK(arc_of(roster, 3) == 589);
}

TEST_CASE("moving bytes from one name to the next gives another hash") {
  CHECK(hash_of({{"t", "ab"}, "c"}) != hash_of({{"t", "a"}, "bc"}));
  CHECK(hash_of({{"ta", "b"}, "c"}) != hash_of({{"t", "ab"}, "c"}));
}

TEST_CASE("keys that share their placement prefix share an arc") {
  const BucketId bucket{.name = "history"};
  CHECK(arc_of({bucket, "room1/a"}, 5) == arc_of({bucket, "room1/b"}, 5));
  CHECK(arc_of({bucket, "ab"}, 5) == arc_of({bucket, "ab"}));
}

TEST_CASE("keys that count upwards spread over all arcs") {
  std::vector<int> keys(kArcCount);
  for (std::size_t n = 0; n < 100 * kArcCount; ++n) ++keys.at(arc_of({{.name = "b"}, "sum" + std::to_string(n)}));
  CHECK(*std::min_element(keys.begin(), keys.end()) > 55);
  CHECK(*std::max_element(keys.begin(), keys.end()) < 145);
}

}  // namespace kindred
