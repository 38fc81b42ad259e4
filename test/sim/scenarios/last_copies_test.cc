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
  s.move_rows_to_tables();
  s.add_joiner();
  s.add_joiner();
  for (const std::string& table : first.disk().files_ending(".ldb")) {
    if (table.find("shard-") != std::string::npos) first.disk().flip_bit(table);
  }
  s.commit(first);
  s.run_for(20s);

  std::size_t readable = 0;
  for (const ObjectKey& key : keys) {
    const Result<Object> read = s.try_get(first, key);
    if (read) REQUIRE(values(*read) == Values{key.name});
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

TEST_CASE("a plan that would lose the last copy of some keys is refused") {
  Scenario s({.founders = 5});
  s.set_copies(kKey.bucket, 1);
  s.fill(some_keys(20));
  s.take_down({&s.cluster[4]});
  s.stage(s.cluster[0], MembershipChange::Kind::remove, s.cluster[4]);
  CHECK_FALSE(s.await(s.cluster[0], committing()).ok());
}

}  // namespace
}  // namespace kindred::sim
