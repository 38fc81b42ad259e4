#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

TEST_CASE("an acknowledged write outlives a power cut on every node") {
  Scenario s;
  for (const ObjectKey& key : some_keys(20)) {
    s.put(s.cluster[0], key, "kept", {}, {.w = 1, .dw = 1});
    for (Machine* machine : s.cluster.machines()) machine->stop(Stop::power_cut);
    s.bring_up(s.cluster.machines());
    REQUIRE(values(s.get(s.cluster[1], key, kFromEveryOwner)) == Values{"kept"});
  }
}

TEST_CASE("with sync = interval, a write outlives a kill at once and a power cut after the interval") {
  NodeOptions options = quick_options();
  options.sync = SyncMode::interval;
  Scenario s({.options = options});
  const Stop how = GENERATE(Stop::kill, Stop::power_cut);
  for (const ObjectKey& key : some_keys(10)) {
    s.put(s.cluster[0], key, "kept");
    if (how == Stop::power_cut) s.run_for(options.sync_interval + 50ms);
    for (Machine* machine : s.cluster.machines()) machine->stop(how);
    s.bring_up(s.cluster.machines());
    REQUIRE(values(s.get(s.cluster[1], key, kFromEveryOwner)) == Values{"kept"});
  }
}

TEST_CASE("a merge that changes nothing is acknowledged only once what it found is durable") {
  Scenario s({.founders = 2});
  Machine& slow = s.cluster[1];
  slow.hardware().lane_delay = 200ms;
  const Sibling sibling{.dot = {ActorId{7}, 1}, .content = {.value = "kept"}};
  const Absorb absorb{{.clock = {{sibling.dot}}, .siblings = {sibling}}};
  for (const ObjectKey& key : some_keys(10)) {
    s.cluster[0].ask(writing({.key = key, .mutation = absorb}), [](const Result<WriteResult>&) {});
    s.run_for(2ms);
    must(s.await(s.cluster[0], writing({.key = key, .mutation = absorb, .quorum = {.w = 3, .pw = 3}})));
    slow.stop(Stop::power_cut);
    must(slow.start());
    REQUIRE(values(copy_on(slow, key)) == Values{"kept"});
    s.let_peers_notice();
  }
}

TEST_CASE("empty stand-ins do not outvote the one owner that is left") {
  Scenario s({.founders = 5});
  s.put(s.cluster[0], kKey, "there", {}, kToEveryOwner);
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  Machine& outsider = *s.cluster.non_owners(kKey).front();
  s.take_down({owners[0], owners[1]});
  owners[2]->hardware().lane_delay = 100ms;
  for (const std::uint32_t r : {1, 2, 3}) CHECK(values(s.get(outsider, kKey, {.r = r})) == Values{"there"});

  s.take_down({owners[2]});
  const auto unbacked = s.try_get(outsider, kKey);
  REQUIRE_FALSE(unbacked.ok());
  CHECK(unbacked.error().code == ErrorCode::unavailable);
}

TEST_CASE("pr and pw count only owners that really answer") {
  Scenario s({.founders = 5});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  s.put(*owners[0], kKey, "there");
  s.cluster.isolate({owners[1], owners[2]});
  if (GENERATE(true, false)) {
    CHECK_FALSE(s.try_get(*owners[0], kKey, {.pr = 2}).ok());
  } else {
    CHECK_FALSE(s.try_put(*owners[0], kKey, "more", {}, {.pw = 2}).ok());
  }
}

TEST_CASE("a node that is alone takes writes, unless they ask for a second node") {
  Scenario s;
  s.isolate({&s.cluster[0]});
  CHECK(s.try_put(s.cluster[0], kKey, "alone").ok());
  CHECK_FALSE(s.try_put(s.cluster[0], some_keys(1)[0], "confirmed", {}, {.node_confirms = 2}).ok());
  s.reconnect();
  s.rest();
  CHECK(values(copy_on(s.cluster[2], kKey)) == Values{"alone"});
}

TEST_CASE("with one of three nodes frozen or killed, no request through the others fails or waits a second") {
  Scenario s;
  GENERATE(true, false) ? s.cluster[2].pause() : s.cluster[2].stop(Stop::kill);
  for (const ObjectKey& key : some_keys(40)) {
    const Duration began = s.scheduler().now();
    s.put(s.cluster[0], key, "value");
    REQUIRE(values(s.get(s.cluster[1], key)) == Values{"value"});
    REQUIRE(s.scheduler().now() - began < 1s);
    s.run_for(50ms);
  }
}

TEST_CASE("a read repairs the owner that missed a write") {
  Scenario s({.options = without_repair()});
  const Disk::Image before = s.cluster[2].disk().image();
  s.put(s.cluster[0], kKey, "value", {}, kToEveryOwner);
  s.run_for(1s);
  s.take_down({&s.cluster[2]});
  s.cluster[2].disk().restore(before);
  s.bring_up({&s.cluster[2]});
  s.get(s.cluster[0], kKey, kFromEveryOwner);
  s.run_for(100ms);
  CHECK(values(copy_on(s.cluster[2], kKey)) == Values{"value"});
}

TEST_CASE("a read does not share a fetch that began before it") {
  Scenario s({.founders = 4, .most_shards = 1});
  Machine& reader = *s.cluster.non_owners(kKey).front();
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  for (Machine* owner : owners) s.network().cut(owner->address(), reader.address(), Cut::hold);
  reader.ask(reading(kKey), [](const Result<Object>&) {});
  s.run_for(5ms);
  s.put(*owners[0], kKey, "written");
  s.scheduler().after(5ms, [&] { s.network().mend_all(); });
  CHECK(values(must(s.await(reader, reading(kKey)))) == Values{"written"});
}

// Reads one key again and again. Now and then it adds a sibling, which its next read must show.
struct HotKeyClient {
  void read() {
    if (reads_left-- == 0) return;
    via.ask(reading(kKey), [this](Result<Object> result) {
      const Values shown = values(must(std::move(result)));
      if (has_written && std::ranges::count(shown, name) == 0) throw Failure(name + " missed its own write");
      writes&& reads_left == 5 ? write() : read();
    });
  }
  void write() {
    via.ask(putting(kKey, name), [this](Result<Object> result) {
      must(std::move(result));
      has_written = true;
      read();
    });
  }

  Machine& via;
  std::string name;
  bool writes = false;
  bool has_written = false;
  int reads_left = 10;
};

TEST_CASE("256 readers of one key share fetches, and each sees its own writes") {
  Scenario s({.founders = 4, .most_shards = 1});
  s.put(s.cluster[0], kKey, "first");
  // Slow and uneven, so that a fetch is often under way that began before a write and ends after it.
  s.network().weather() = {.most_delay = 20ms, .reorder = true};
  std::deque<HotKeyClient> clients;
  for (std::size_t n = 0; n < 256; ++n) {
    clients.push_back({.via = s.cluster[n % 4], .name = std::to_string(n), .writes = n < 64});
    s.scheduler().after(s.random().between(0ms, 20ms), [&client = clients.back()] { client.read(); });
  }
  s.wait_until("all have finished",
               [&] { return std::ranges::all_of(clients, [](auto& c) { return c.reads_left < 0; }); });
  CHECK(s.total(&ShardCounters::reads) == 2560);
  CHECK(s.total(&ShardCounters::replica_reads) * 10 <= 2560);
}

TEST_CASE("requests past the bound are refused at once, and the others succeed") {
  NodeOptions options = quick_options();
  options.limits.max_requests = 10;
  Scenario s({.options = options});
  for (Machine* machine : s.cluster.machines()) machine->hardware().lane_delay = 200ms;
  std::size_t refused = 0;
  std::size_t taken = 0;
  for (const ObjectKey& key : some_keys(50)) {
    s.cluster[0].ask(putting(key, "value"), [&](const Result<Object>& result) {
      taken += result.ok() ? 1 : 0;
      refused += !result && result.error().code == ErrorCode::overload ? 1 : 0;
    });
  }
  s.run_for(1ms);
  CHECK(refused == 40);
  s.run_for(2s);
  CHECK(taken == 10);
  CHECK(s.try_put(s.cluster[0], kKey, "afterwards").ok());
}

TEST_CASE("a stalled disk holds up no read and no heartbeat") {
  Scenario s;
  s.put(s.cluster[0], kKey, "there", {}, kToEveryOwner);
  s.cluster[0].hardware().lane_delay = 1000s;
  for (const ObjectKey& key : some_keys(10)) s.put(s.cluster[1], key, "stalls");
  s.run_for(3s);
  CHECK(s.cluster.united());
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{"there"});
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

}  // namespace
}  // namespace kindred::sim
