#include <catch2/catch.hpp>

#include "node/extension.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/links.h"

namespace kindred::sim {
namespace {

// One node that replicates to another, with no comparison to make up for what the link loses.
struct TwoClusters : Scenario {
  TwoClusters()
      : Scenario(linkable({.founders = 1, .options = without_repair()})),
        far(add_cluster(linkable({.name = "far", .founders = 1, .options = without_repair()}))) {
    link(*this, cluster, far);
    sync(*this, cluster, far);
  }

  std::uint64_t merges_at_far() {
    std::uint64_t merges = 0;
    for (const ExtensionShard& shard : far[0].node().extension_points().shards) {
      merges += shard.context.counters.replica_writes;
    }
    return merges;
  }

  Cluster& far;
};

TEST_CASE("a frame between clusters that arrives twice is handled once") {
  TwoClusters s;
  s.network().weather().duplicate_percent = 100;
  s.put(s.cluster[0], kKey, "value");
  s.run_for(1s);
  CHECK(s.merges_at_far() == 1);
}

TEST_CASE("a frame between clusters is not taken for a repeat after its link was removed and added again") {
  TwoClusters s;
  for (const ObjectKey& key : some_keys(100)) s.put(s.cluster[0], key, "earlier");
  s.run_for(1s);
  unlink(s, s.cluster, s.far);
  link(s, s.cluster, s.far);
  s.put(s.cluster[0], kKey, "later");
  s.run_for(1s);
  CHECK(s.merges_at_far() == 101);
}

// A Framer that speaks the given versions, on a node that has nothing else.
struct Speaker {
  Speaker(World& world, const std::string& address, ProtocolRange speaks)
      : options{.peer_address = address},
        hardware{world.scheduler(), world.network(), Disk(world.scheduler())},
        process(hardware, address, address, 1, [] {}),
        router(options, process, 1, {}),
        framer(router.context(0), process.transport(0), speaks) {}

  void greet(const Speaker& other) { framer.send({other.options.peer_address}, FrameKind::hello, {}, ""); }
  int version_for(const Speaker& other) const {
    return framer.start(framer.version_for(other.options.peer_address), FrameKind::envelopes, {}).front();
  }

  NodeOptions options;
  Hardware hardware;
  Process process;
  ShardRouter router;
  Framer framer;
};

TEST_CASE("a frame is written in the newest version that both ends speak") {
  World world(1);
  Speaker older(world, "older:1", {1, 3});
  Speaker newer(world, "newer:1", {2, 4});
  CHECK(older.version_for(newer) == 1);
  CHECK(newer.version_for(older) == 2);

  older.greet(newer);  // In a version that it cannot read, so it answers with its own range.
  world.run_for(1s);
  CHECK(older.version_for(newer) == 3);
  CHECK(newer.version_for(older) == 3);
}

}  // namespace
}  // namespace kindred::sim
