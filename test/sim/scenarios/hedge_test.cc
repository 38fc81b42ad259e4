#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

// So that the next read, if it comes at once, is not the one that asks every owner.
void make_busy(Scenario& s, Machine& via) {
  s.run_for(1s);
  via.ask(reading({.bucket = kKey.bucket, .name = "another"}), [](const Result<Object>&) {});
  s.run_for(2ms);
}

TEST_CASE("a busy shard asks only as many owners as its reads need") {
  Scenario s({.most_shards = 1, .options = without_repair()});
  const std::vector<ObjectKey> keys = some_keys(200);
  s.fill(keys);
  const std::uint64_t before = s.total(&ShardCounters::replica_reads);
  for (const ObjectKey& key : keys) REQUIRE(values(s.get(s.cluster[0], key)) == Values{key.name});
  const std::uint64_t asked = s.total(&ShardCounters::replica_reads) - before;
  CHECK(asked > 2 * keys.size());
  CHECK(asked < 2 * keys.size() + keys.size() / 5);
}

TEST_CASE("a read whose chosen owner has gone silent asks another within milliseconds") {
  Scenario s({.most_shards = 1});
  s.fill({kKey});
  make_busy(s, s.cluster[0]);
  s.cluster[GENERATE(1, 2)].pause();
  const Duration began = s.scheduler().now();
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{kKey.name});
  CHECK(s.scheduler().now() - began < 10ms);
}

TEST_CASE("a busy shard that finds its own copy behind shows the newer one, and is repaired") {
  Scenario s({.most_shards = 1, .options = without_repair()});
  const Object first = s.put(s.cluster[0], kKey, "old", {}, kToEveryOwner);
  s.run_for(1s);
  const Disk::Image before = s.cluster[2].disk().image();
  s.put(s.cluster[0], kKey, "new", first.clock, kToEveryOwner);
  s.run_for(1s);
  s.take_down({&s.cluster[2]});
  s.cluster[2].disk().restore(before);
  s.bring_up({&s.cluster[2]});
  make_busy(s, s.cluster[2]);
  CHECK(values(s.get(s.cluster[2], kKey)) == Values{"new"});
  s.run_for(100ms);
  CHECK(values(copy_on(s.cluster[2], kKey)) == Values{"new"});
}

}  // namespace
}  // namespace kindred::sim
