#include "host/inbound_limit.h"

#include <catch2/catch.hpp>

namespace kindred {

TEST_CASE("a crowded peer port gives up its oldest silent connection, and none that has sent a frame") {
  InboundLimit limit(3);
  for (const int descriptor : {9, 8, 7}) CHECK_FALSE(limit.opened(descriptor));
  limit.heard_from(9);
  CHECK(limit.opened(10) == 8);
  limit.closed(8);
  limit.heard_from(7);
  limit.heard_from(10);
  CHECK(limit.opened(8) == 8);
  limit.closed(9);
  CHECK_FALSE(limit.opened(11));
}

}  // namespace kindred
