#include "test/sim/world/links.h"

#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

// A cluster that replicates to `far`.
struct Linked : Scenario {
  explicit Linked(NodeOptions options = quick_options(), std::size_t far_size = 4)
      : Scenario(linkable({.options = options})),
        far(add_cluster(linkable({.name = "far", .founders = far_size, .options = options}))) {
    link(*this, cluster, far);
  }

  void wait_until_sent() {
    while (figures_of_link(*this, cluster, far).pending > 0) run_for(100ms);
    wait_for_rest(*this, far);
  }

  void check_gone(const std::vector<Cluster*>& clusters) {
    for (Cluster* each : clusters) wait_for_rest(*this, *each, Tombstones::must_be_gone);
    run_for(2 * cluster.spec().options.repair_interval);
    for (Cluster* each : clusters) {
      for (Machine* member : each->members()) CHECK(copy_on(*member, kKey).siblings.empty());
    }
  }

  bool has_tombstone(Cluster& where) {
    const Object held = copy_on(*where.owners(kKey).front(), kKey);
    return held.siblings.size() == 1 && held.siblings.front().is_deleted();
  }

  Cluster& far;
};

TEST_CASE("the outbox brings a backup what was written while the link was cut, though every source lost power") {
  Linked s(without_repair());
  sync(s, s.cluster, s.far);
  cut_between(s.network(), s.cluster.machines(), s.far.machines());
  s.fill(some_keys(50));
  s.take_down(s.cluster.machines(), Stop::power_cut);
  s.bring_up(s.cluster.machines());
  CHECK(figures_of_link(s, s.cluster, s.far).pending == 50);
  CHECK(figures_of_link(s, s.cluster, s.far).lag > 2s);
  s.reconnect();
  s.wait_until_sent();
  for (const ObjectKey& key : some_keys(50)) CHECK(values(s.get(s.far[0], key)) == Values{key.name});
}

TEST_CASE("a link's status names a member whose backlog it could not count") {
  Linked s(without_repair());
  sync(s, s.cluster, s.far);
  CHECK(figures_of_link(s, s.cluster, s.far).problem.empty());
  s.cluster[2].pause();
  CHECK(figures_of_link(s, s.cluster, s.far).problem.starts_with(s.cluster[2].name() + " did not answer"));
}

TEST_CASE("comparing clusters costs what they differ in, and the next pass is clean") {
  Linked s(without_repair());
  s.fill(some_keys(300));
  s.wait_until_sent();
  const std::uint64_t equal = sync(s, s.cluster, s.far).digest_bytes;

  // What only the backup holds is found once, and costs nothing after that.
  for (const ObjectKey& key : some_keys(300)) s.put(s.far[0], key, "own");
  wait_for_rest(s, s.far);
  CHECK(sync(s, s.cluster, s.far).objects_sent > 0);
  const replication::SyncSummary again = sync(s, s.cluster, s.far);
  CHECK(again.objects_sent == 0);
  CHECK(again.digest_bytes == equal);
}

TEST_CASE("a link keeps to its bandwidth") {
  constexpr std::uint64_t kLimit = 100'000;
  Linked s(without_repair());
  link(s, s.cluster, s.far, kLimit);
  const Duration began = s.scheduler().now();
  for (const ObjectKey& key : some_keys(200)) s.put(s.cluster[0], key, std::string(10'000, 'x'));
  s.wait_until_sent();
  const std::uint64_t seconds = (s.scheduler().now() - began) / 1s + 1;
  CHECK(figures_of_link(s, s.cluster, s.far).bytes_sent / seconds <= kLimit * 11 / 10);
}

TEST_CASE("an old copy in a cluster that was cut off does not undo a delete") {
  Linked s;
  if (GENERATE(false, true)) link(s, s.far, s.cluster);
  s.fill({kKey});
  s.wait_until_sent();
  cut_between(s.network(), s.cluster.machines(), s.far.machines(), GENERATE(Cut::drop, Cut::hold));
  s.erase(s.cluster[0], kKey);
  s.run_for(kLongAbsence);
  CHECK(s.has_tombstone(s.cluster));
  s.reconnect();
  s.check_gone({&s.cluster, &s.far});
}

TEST_CASE("an old copy on a stand-in of the other cluster does not undo a delete") {
  Linked s;
  link(s, s.far, s.cluster);
  Machine& absent = *s.far.owners(kKey).back();
  Machine& stand_in = *s.far.non_owners(kKey).front();
  s.take_down({&absent});
  s.put(*s.far.owners(kKey).front(), kKey, "old", {}, {.w = 3});
  s.network().cut(stand_in.address(), absent.address());
  s.bring_up({&absent});
  s.run_for(5s);
  s.erase(s.cluster[0], kKey);
  s.run_for(kLongAbsence);
  REQUIRE(values(copy_on(stand_in, kKey)) == Values{"old"});
  CHECK(s.has_tombstone(s.cluster));
  s.reconnect();
  s.check_gone({&s.cluster, &s.far});
}

TEST_CASE("a backup keeps a tombstone for as long as its source does") {
  Linked s;
  s.fill({kKey});
  s.take_down({&s.cluster[2]});
  s.erase(s.cluster[0], kKey);
  s.run_for(kLongAbsence);
  CHECK(s.has_tombstone(s.far));
  s.bring_up({&s.cluster[2]});
  s.check_gone({&s.cluster, &s.far});
}

TEST_CASE("a key that only the backup has had loses its tombstone too") {
  Linked s;
  s.put(s.far[0], kKey, "own");
  s.erase(s.far[0], kKey);
  s.check_gone({&s.far});
}

TEST_CASE("a frame that arrives after its value's tombstone has gone is discarded") {
  Linked s;
  s.network().weather().echo_percent = 100;
  s.put(s.cluster[0], kKey, "old");
  s.wait_until_sent();
  s.network().weather().echo_percent = 0;
  s.erase(s.cluster[0], kKey);
  s.check_gone({&s.cluster, &s.far});
  s.network().release_echoes();
  s.run_for(1s);
  CHECK(values(s.get(s.far[0], kKey)).empty());
}

TEST_CASE("a data folder that was rolled back, on either side, brings no deleted value to the other") {
  Linked s;
  link(s, s.far, s.cluster);
  s.fill({kKey});
  s.wait_until_sent();
  Cluster& home = GENERATE(true, false) ? s.cluster : s.far;
  Machine& victim = *home.owners(kKey).front();
  s.take_down({&victim}, Stop::clean);
  const Disk::Image backup = victim.disk().image();
  s.bring_up({&victim});
  s.erase(s.cluster[0], kKey);
  s.check_gone({&s.cluster, &s.far});

  s.take_down({&victim});
  victim.disk().restore(backup);
  home.isolate({&victim});
  s.bring_up({&victim});
  s.run_for(10s);
  s.reconnect();
  s.check_gone({&s.cluster, &s.far});
}

TEST_CASE("a tombstone waits for a cluster that it reaches only through another") {
  Linked s(quick_options(), 3);
  Cluster& third = s.add_cluster(linkable({.name = "third", .founders = 1}));
  link(s, s.far, third);
  if (GENERATE(false, true)) link(s, third, s.cluster);
  s.fill({kKey});
  s.run_for(1s);
  REQUIRE(values(s.get(third[0], kKey)) == Values{kKey.name});
  s.take_down({&third[0]});
  s.erase(s.cluster[0], kKey);
  s.run_for(kLongAbsence);
  CHECK(s.has_tombstone(s.cluster));
  s.bring_up({&third[0]});
  s.check_gone({&s.cluster, &s.far, &third});
}

TEST_CASE("a dead destination holds up no tombstone of a bucket that opts out, nor any once the link is removed") {
  Linked s;
  const ObjectKey local{.bucket = {.name = "local"}, .name = "key"};
  must(s.await(s.cluster[0], setting_property(local.bucket, "repl", "false")));
  s.fill({kKey, local});
  s.erase(s.cluster[0], kKey);
  s.wait_until_sent();
  s.take_down(s.far.machines());
  s.erase(s.cluster[0], local);
  s.run_for(kLongAbsence);
  CHECK(copy_on(s.cluster[0], local).siblings.empty());
  CHECK(s.has_tombstone(s.cluster));
  unlink(s, s.cluster, s.far);
  s.drain();
  s.bring_up(s.far.machines());
  s.check_gone({&s.cluster, &s.far});
}

}  // namespace
}  // namespace kindred::sim
