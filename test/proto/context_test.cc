#include "proto/context.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

const ObjectKey kKey{{.name = "rosters"}, "sum1"};
const VectorClock kClock{{{ActorId{7}, 3}, {ActorId{UINT64_MAX}, 900}}};

}  // namespace

TEST_CASE("a context gives its clock back for its own key alone") {
  const std::string context = encode_context(kKey, kClock);
  CHECK(*decode_context(kKey, context) == kClock);
  CHECK(*decode_context({kKey.bucket, "sum2"}, context) == VectorClock());
  CHECK(*decode_context({{"typed", "rosters"}, "sum1"}, context) == VectorClock());
  CHECK(*decode_context(kKey, "") == VectorClock());
}

TEST_CASE("a context with any bit flipped or any end cut off is an error") {
  const std::string context = encode_context(kKey, kClock);
  for (std::size_t bit = 0; bit < 8 * context.size(); ++bit) {
    std::string damaged = context;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    REQUIRE_FALSE(decode_context(kKey, damaged).ok());
  }
  for (std::size_t size = 1; size < context.size(); ++size) {
    REQUIRE_FALSE(decode_context(kKey, context.substr(0, size)).ok());
  }
}

TEST_CASE("a context whose clock is out of order is an error") {
  CHECK_FALSE(decode_context(kKey, encode_context(kKey, {{kClock.latest[1], kClock.latest[0]}})).ok());
}

}  // namespace kindred
