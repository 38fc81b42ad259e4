#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

using Kind = MembershipChange::Kind;

// So that a move of a few hundred keys takes some seconds.
ClusterSpec with_slow_transfers(std::size_t founders) {
  ClusterSpec spec{.founders = founders};
  spec.options.transfer_bytes_per_second = 2 * kKiB;
  return spec;
}

bool moving(Scenario& s) { return s.cluster.config().phase != MovePhase::none; }

void begin_commit(Scenario& s) {
  s.cluster[0].ask(committing(), [](Result<MembershipPlan> plan) { must(std::move(plan)); });
  REQUIRE(s.scheduler().run_until([&] { return moving(s); }, 10s));
}

bool owns_next(Scenario& s, const Machine& machine, const ObjectKey& key) {
  const ClusterConfig& config = s.cluster.config();
  const Seat seat = config.member_named(machine.name())->seat;
  return std::ranges::count(config.target().owners(key.bucket, config.arc_of(key)), seat) != 0;
}

TEST_CASE("one sequential client meets no error, sibling or older value while the cluster grows and shrinks") {
  Scenario s(with_slow_transfers(3));
  const std::vector<ObjectKey> keys = some_keys(100);
  s.fill(keys);
  std::map<ObjectKey, std::string> latest;
  for (const ObjectKey& key : keys) latest[key] = key.name;
  std::size_t writes = 0;
  const auto work_while_moving = [&] {
    while (moving(s)) {
      const ObjectKey& key = keys[s.random().below(8)];
      const Object read = s.get(s.cluster[s.random().below(3)], key);
      REQUIRE(values(read) == Values{latest[key]});
      s.put(s.cluster[s.random().below(3)], key, latest[key] = std::to_string(++writes), read.clock);
      s.run_for(5ms);
    }
  };

  Machine& fourth = s.add_joiner();
  Machine& fifth = s.add_joiner();
  begin_commit(s);
  work_while_moving();
  s.rest();
  CHECK(s.cluster.members().size() == 5);
  s.stage(s.cluster[0], Kind::leave, fourth);
  s.stage(s.cluster[0], Kind::leave, fifth);
  begin_commit(s);
  work_while_moving();
  s.rest();
  CHECK(s.cluster.members().size() == 3);
  CHECK(writes > 20);
  for (const ObjectKey& key : keys) REQUIRE(values(copy_on(s.cluster[1], key)) == Values{latest[key]});
}

TEST_CASE("reads at r=1 find every key while nodes join and one dies") {
  Scenario s(with_slow_transfers(3));
  const std::vector<ObjectKey> keys = some_keys(200);
  s.fill(keys);
  s.add_joiner();
  s.add_joiner();
  begin_commit(s);
  Machine& dying = s.cluster[GENERATE(1, 4)];
  for (std::size_t n = 0; n < 600 || moving(s); ++n) {
    if (n == 50) dying.stop(Stop::kill);
    if (n == 400) must(dying.start());
    const ObjectKey key = s.random().pick(keys);
    REQUIRE(values(s.get(s.cluster[n % 2 == 0 || n < 50 ? 0 : 3], key, {.r = 1})) == Values{key.name});
    s.run_for(10ms);
  }
}

TEST_CASE("while arcs move, a write needs its quorum among both the old owners and the new") {
  Scenario s(with_slow_transfers(3));
  s.fill(some_keys(200));
  Machine& fourth = s.add_joiner();
  Machine& fifth = s.add_joiner();
  begin_commit(s);
  s.wait_until("all know of the move", [&] { return s.cluster.united(); });
  const ObjectKey key = s.key_such_that([&](const ObjectKey& each) {
    return owns_next(s, s.cluster[0], each) && owns_next(s, fourth, each) && owns_next(s, fifth, each);
  });
  GENERATE(true, false) ? s.take_down({&fourth, &fifth}) : s.take_down({&s.cluster[1], &s.cluster[2]});
  REQUIRE(s.cluster.config().phase == MovePhase::filling);
  CHECK_FALSE(s.try_put(s.cluster[0], key, "half", {}, {.pw = 2}).ok());
}

TEST_CASE("the only copy of a key outlives power cuts at any moment of its move") {
  Scenario s;
  s.set_copies(kKey.bucket, 1);
  const std::vector<ObjectKey> keys = some_keys(40);
  s.fill(keys);
  s.add_joiner().hardware().lane_delay = 100ms;
  begin_commit(s);
  for (int cuts = 0; cuts < 200 && moving(s); ++cuts) {
    s.run_for(s.random().between(0ms, 20ms * cuts));
    s.cluster[3].stop(Stop::power_cut);
    must(s.cluster[3].start());
  }
  s.rest();
  for (const ObjectKey& key : keys) REQUIRE(values(s.get(s.cluster[0], key)) == Values{key.name});
}

TEST_CASE("a transfer outlives senders that freeze and die, and status names whom it waits for") {
  Scenario s(with_slow_transfers(3));
  const std::vector<ObjectKey> keys = some_keys(300);
  s.fill(keys);
  Machine& joiner = s.add_joiner();
  begin_commit(s);
  s.take_down({&s.cluster[1], &s.cluster[2]});
  s.run_for(5s);
  const ClusterStatus stuck = must(s.await(joiner, asking_status()));
  CHECK(stuck.pending_transfers > 0);
  const auto itself = std::ranges::find(stuck.nodes, joiner.name(), &MemberStatus::name);
  CHECK_THAT(itself->figures.transfer.waiting_for, Catch::VectorContains(std::string("n2")));

  s.bring_up({&s.cluster[1], &s.cluster[2]});
  for (int n = 0; n < 12; ++n) {
    Machine& sender = s.cluster[n % 3];
    n % 2 == 0 ? sender.pause() : sender.stop(Stop::kill);
    s.run_for(s.random().between(100ms, 2s));
    sender.resume();
    must(sender.start());
    s.run_for(300ms);
  }
  s.rest();
  for (const ObjectKey& key : keys) REQUIRE(values(copy_on(*s.cluster.owners(key)[0], key)) == Values{key.name});
}

TEST_CASE("changing n_val fills new copies and leaves no orphans") {
  Scenario s({.founders = 5, .options = without_repair()});
  const std::vector<ObjectKey> keys = some_keys(30);
  s.fill(keys);
  for (const std::uint32_t copies : {5, 1, 4, 2}) {
    s.set_copies(kKey.bucket, copies);
    s.rest();
    std::size_t held = 0;
    for (Machine* member : s.cluster.members()) held += must(copies_on(*member)).size();
    REQUIRE(held == copies * keys.size());
  }
}

TEST_CASE("a member that leaves first hands over what it holds as a stand-in") {
  Scenario s(with_slow_transfers(4));
  s.fill(some_keys(200));
  Machine& leaver = *s.cluster.non_owners(kKey).front();
  Machine& other = *s.cluster.owners(kKey).front();
  s.stage(other, Kind::leave, leaver);
  s.commit(other);
  s.isolate({&leaver});
  s.put(leaver, kKey, "only here");
  s.run_for(10s);
  s.reconnect();
  s.rest();
  CHECK(s.cluster.members().size() == 3);
  CHECK(values(s.get(other, kKey)) == Values{"only here"});
}

TEST_CASE("a member's successor gets exactly its keys") {
  Scenario s({.founders = 4});
  s.fill(some_keys(40));
  const auto held = must(copies_on(s.cluster[1]));
  Machine& successor = s.add_joiner();
  must(s.await(s.cluster[0], staging({.kind = Kind::replace, .name = "n2", .successor = successor.name()})));
  s.commit(s.cluster[0]);
  s.rest();
  CHECK(must(copies_on(successor)) == held);
  CHECK(s.cluster.config().member_named("n2") == nullptr);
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

TEST_CASE("a move gives way to clients for as long as they keep its sender busy") {
  NodeOptions options = without_repair();
  options.busy_bytes_per_second = 10 * kKiB;
  Scenario s({.founders = 1, .most_shards = 1, .options = options});
  const std::vector<ObjectKey> keys = some_keys(200);
  for (const ObjectKey& key : keys) s.put(s.cluster[0], key, std::string(kKiB, 'x'));
  Machine& joiner = s.add_joiner();
  const auto read_for = [&](Duration span) {
    for (; span > 0s; span -= 500us) {
      s.cluster[0].ask(reading(kKey), [](const Result<Object>&) {});
      s.run_for(500us);
    }
  };
  read_for(3s);
  begin_commit(s);
  read_for(3s);
  CHECK(must(copies_on(joiner)).size() < keys.size() / 4);
  s.run_for(5s);
  CHECK(must(copies_on(joiner)).size() == keys.size());
}

}  // namespace
}  // namespace kindred::sim
