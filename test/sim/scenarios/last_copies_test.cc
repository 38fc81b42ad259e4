// What a node says and does when few good copies are left.
#include <catch2/catch.hpp>

#include "node/scan/scanner.h"
#include "node/shard.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

TEST_CASE("a damaged store that holds the only copies is not set aside when others join") {
  Scenario s({.founders = 1, .most_shards = 1});
  const std::vector<ObjectKey> keys = some_keys(2000);
  s.fill(keys);
  Machine& first = s.cluster[0];
  s.take_down({&first}, Stop::clean);
  s.bring_up({&first});
  s.add_joiner();
  s.add_joiner();
  for (const std::string& table : first.disk().files_ending(".ldb")) {
    if (table.find("shard-") != std::string::npos) first.disk().flip_bit(table);
  }
  s.commit(first);
  s.run_for(20s);

  std::size_t readable = 0;
  for (const ObjectKey& key : keys) {
    const Result<ReadResult> read = s.try_get(first, key);
    if (read) REQUIRE(values(read->object) == Values{key.name});
    readable += read ? 1 : 0;
  }
  CHECK(readable > keys.size() / 2);
}

TEST_CASE("an owner that has yet to refill does not count as a copy in a plan") {
  Scenario s({.founders = 5});
  s.set_copies(kKey.bucket, 2);
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  s.take_down(owners);
  owners[1]->disk().wipe();
  s.bring_up({owners[1]});
  s.run_for(10s);
  s.stage(*owners[1], MembershipChange::Kind::remove, *owners[0]);

  const Result<MembershipPlan> refused = s.await(*owners[1], committing());
  REQUIRE_FALSE(refused.ok());
  CHECK_THAT(refused.error().message, Catch::Contains("last copy"));
}

TEST_CASE("a member that was up when its replacement was staged is not dropped for being cut off at the commit") {
  Scenario s;
  Machine& old = s.cluster[2];
  const Machine& successor = s.add_joiner();
  must(s.await(s.cluster[0], staging({MembershipChange::Kind::replace, old.name(), successor.name()})));
  s.isolate({&old});
  s.put(old, kKey, "only here");
  CHECK_FALSE(s.await(s.cluster[0], committing()).ok());

  s.reconnect();
  s.commit(s.cluster[0]);
  s.rest();
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{"only here"});
}

TEST_CASE("a newcomer is heard by a member that has moved since it was admitted") {
  Scenario s;
  Machine& moved = s.cluster[1];
  s.take_down({&moved}, Stop::clean);
  moved.options().peer_address = moved.name() + ":9999";
  s.bring_up({&moved});
  s.cluster.add_machine(s.cluster[0]);
  s.run_for(2s);
  CHECK(must(s.await(moved, committing())).changes.size() == 1);
}

TEST_CASE("a wiped member refills at once, whichever end of its links comes up first") {
  Scenario s({.founders = 5});
  s.fill({kKey});
  for (std::size_t wipe = 0; wipe < 20; ++wipe) {
    Machine& node = s.cluster[wipe % 5];
    s.take_down({&node});
    node.disk().wipe();
    s.bring_up({&node});
    s.run_for(6s);
    REQUIRE(must(s.await(node, asking_status())).pending_transfers == 0);
  }
}

TEST_CASE("a move ends even if one object takes longer to send than a call may wait") {
  NodeOptions options = without_repair();
  options.transfer_bytes_per_second = kKiB;
  Scenario s({.founders = 1, .most_shards = 1, .options = options});
  const std::vector<ObjectKey> keys = some_keys(8);
  for (const ObjectKey& key : keys) s.put(s.cluster[0], key, std::string(50 * kKiB, 'x'));
  Machine& joiner = s.add_joiner();
  s.commit(s.cluster[0]);
  s.rest();
  CHECK(must(copies_on(joiner)).size() == keys.size());
}

TEST_CASE("a founder that leaves at once is not taken for a node that asks to join") {
  Scenario s({.founders = 4});
  s.stage(s.cluster[0], MembershipChange::Kind::leave, s.cluster[3]);
  s.commit(s.cluster[0]);
  REQUIRE(s.scheduler().run_until([&] { return view_of(s.cluster[0]).config->members.size() == 3; }, 60s));
  CHECK(must(s.await(s.cluster[0], committing())).changes.empty());
}

TEST_CASE("one owner's stale tombstone does not make a key 'not found', even at r=1") {
  Scenario s({.options = without_repair()});
  s.fill({kKey});
  s.erase(s.cluster[0], kKey);
  s.run_for(100ms);
  s.cluster[2].disk().set_free_bytes(0);
  s.put(s.cluster[0], kKey, "again");
  CHECK(values(s.get(s.cluster[2], kKey, {.r = 1})) == Values{"again"});
}

TEST_CASE("a write that waits for a stalled local disk times out") {
  Scenario s({.founders = 1, .most_shards = 1});
  s.cluster[0].hardware().lane_delay = 100000s;
  const Result<WriteResult> write =
      s.await(s.cluster[0], writing({.key = kKey, .mutation = Put{.drafts = {Draft{}}}, .timeout = 1s}));
  REQUIRE_FALSE(write.ok());
  CHECK(write.error().code == ErrorCode::timeout);
}

TEST_CASE("a listing of buckets fails rather than leave out one whose only copies are down") {
  Scenario s;
  s.set_copies(kKey.bucket, 1);
  s.fill({kKey});
  s.take_down(s.cluster.owners(kKey));
  const Request<BucketPage> listing = [](Node&, Shard& shard, Callback<BucketPage> done) {
    shard.scanner().list_buckets(kKey.bucket.type, std::nullopt, std::move(done));
  };
  CHECK_FALSE(s.await(*s.cluster.non_owners(kKey).front(), listing).ok());
}

}  // namespace
}  // namespace kindred::sim
