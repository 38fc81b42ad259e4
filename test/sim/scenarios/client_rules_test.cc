#include <catch2/catch.hpp>

#include "proto/riak/codes.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

TEST_CASE("a delete with no context removes a write that the node it goes to has missed") {
  Scenario s({.options = without_repair()});
  s.isolate({&s.cluster[0]});
  s.put(s.cluster[1], kKey, "missed");
  const Result<DeleteReply> alone = s.await(s.cluster[0], deleting({kKey}));
  REQUIRE_FALSE(alone.ok());
  CHECK(alone.error().code == ErrorCode::unavailable);

  s.network().mend_all();
  s.wait_until("the delete is taken", [&] { return s.await(s.cluster[0], deleting({kKey})).ok(); });
  s.rest();
  CHECK(values(s.get(s.cluster[2], kKey, kFromEveryOwner)).empty());
}

TEST_CASE("a number of copies that a write asks for does not shrink when nodes are down, but a quorum does") {
  Scenario s;
  s.take_down({&s.cluster[1], &s.cluster[2]});
  CHECK_FALSE(s.try_put(s.cluster[0], kKey, "two", {}, {.w = 2}).ok());
  CHECK_FALSE(s.try_put(s.cluster[0], kKey, "two on disk", {}, {.dw = 2}).ok());
  CHECK_FALSE(s.try_put(s.cluster[0], kKey, "all", {}, {.w = riak::kQuorumAll}).ok());
  CHECK(s.try_put(s.cluster[0], kKey, "quorum", {}, {.w = riak::kQuorumMajority}).ok());
}

TEST_CASE("a bucket without siblings shows one of two racing writes, and its context replaces both") {
  Scenario s;
  s.isolate({&s.cluster[0]});
  for (const std::size_t side : {0, 1}) {
    must(s.await(s.cluster[side],
                 putting({.bucket = kKey.bucket, .key = kKey.name, .content = {.value = std::to_string(side)}})));
  }
  s.reconnect();
  s.rest();
  REQUIRE(values(s.get(s.cluster[2], kKey)) == Values{"0", "1"});
  const Object shown = as_object(kKey, must(s.await(s.cluster[2], getting({kKey}))).object);
  CHECK(values(shown) == Values{"1"});
  s.put(s.cluster[2], kKey, "both", shown.clock);
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{"both"});
}

TEST_CASE("a value that is written through a node with a wrong clock lives for its ttl, and no longer") {
  Scenario s;
  s.cluster[0].hardware().clock_error = GENERATE(Duration(2h), Duration(-2h));
  s.let_peers_notice();
  must(s.await(s.cluster[0],
               putting({.bucket = kKey.bucket, .key = kKey.name, .content = {.value = "brief"}, .ttl = 10s})));
  s.run_for(9s);
  for (Machine* member : s.cluster.members()) CHECK(values(s.get(*member, kKey)) == Values{"brief"});
  s.run_for(2s);
  for (Machine* member : s.cluster.members()) CHECK(values(s.get(*member, kKey)).empty());
}

}  // namespace
}  // namespace kindred::sim
