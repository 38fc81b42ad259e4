#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

TEST_CASE("two clients that alternate with their own contexts leave at most two siblings") {
  Scenario s;
  std::array<VectorClock, 2> contexts;
  for (int n = 0; n < 200; ++n) {
    const Object shown = s.put(s.cluster[n % 2], kKey, std::to_string(n), contexts[n % 2]);
    contexts[n % 2] = shown.clock;
    REQUIRE(shown.siblings.size() <= 2);
  }
}

TEST_CASE("writes with no context are refused at the sibling limit, and the key can still be resolved") {
  NodeOptions options = quick_options();
  options.limits.max_siblings = 20;
  Scenario s({.options = options});
  for (int n = 0; n < 20; ++n) s.put(s.cluster[n % 3], kKey, std::to_string(n), {}, kToEveryOwner);

  const auto refused = s.try_put(s.cluster[0], kKey, "one too many");
  REQUIRE_FALSE(refused.ok());
  CHECK(refused.error().code == ErrorCode::too_many_siblings);
  const Object crowded = s.get(s.cluster[1], kKey);
  CHECK(crowded.siblings.size() == 20);

  s.put(s.cluster[2], kKey, "resolved", crowded.clock);
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{"resolved"});
}

TEST_CASE("a merge is never refused for passing the sibling limit") {
  NodeOptions options = quick_options();
  options.limits.max_siblings = 4;
  Scenario s({.options = options});
  s.isolate({&s.cluster[0]});
  for (int n = 0; n < 8; ++n) s.put(s.cluster[n % 2], kKey, std::to_string(n));
  s.reconnect();
  s.rest();
  CHECK(copy_on(s.cluster[2], kKey).siblings.size() == 8);
}

TEST_CASE("a write through a node that has forgotten its earlier writes does not look old") {
  Scenario s;
  Machine& node = s.cluster[0];
  const Disk::Image before = node.disk().image();
  const std::string loss = GENERATE("wipe", "rollback", "lost fsyncs");
  CAPTURE(loss);
  node.disk().set_lying(loss == "lost fsyncs");
  VectorClock context;
  for (int n = 0; n < 5; ++n) context = s.put(node, kKey, "old", context, kToEveryOwner).clock;

  node.stop(Stop::power_cut);
  node.disk().set_lying(false);
  if (loss == "wipe") node.disk().wipe();
  if (loss == "rollback") node.disk().restore(before);
  must(node.start());
  s.wait_until("the node is back", [&] { return view_of(node).readiness == Readiness::ready; });
  s.put(node, kKey, "new");
  s.rest();
  CHECK(values(s.get(s.cluster[1], kKey, kFromEveryOwner)) == Values{"new", "old"});
}

TEST_CASE("a stand-in that has dropped its copy does not cover that write with its next") {
  Scenario s({.founders = 4});
  Machine& stand_in = *s.cluster.non_owners(kKey).front();
  for (const char* value : {"first", "second"}) {
    s.isolate({&stand_in});
    s.put(stand_in, kKey, value);
    s.reconnect();
    s.rest();
  }
  CHECK(values(s.get(stand_in, kKey)) == Values{"first", "second"});
}

TEST_CASE("a node that regains a key does not cover the writes that it made before") {
  Scenario s;
  Machine& third = *s.cluster.owners(kKey).back();
  s.put(third, kKey, "first");
  s.set_copies(kKey.bucket, 2);
  s.rest();
  REQUIRE(copy_on(third, kKey).siblings.empty());

  s.isolate({&third});
  s.put(third, kKey, "second");
  s.reconnect();
  s.set_copies(kKey.bucket, 3);
  s.put(third, kKey, "third");
  s.rest();
  CHECK(values(s.get(third, kKey)) == Values{"first", "second", "third"});
}

TEST_CASE("a write after a failed commit covers nothing that it has not seen") {
  Scenario s;
  Machine& node = s.cluster[0];
  node.disk().fail_change(0);
  s.put(node, kKey, "first");  // The other two make the quorum.
  s.isolate({&node});
  s.wait_until("it takes writes again", [&] { return s.try_put(node, kKey, "second").ok(); });
  s.reconnect();
  s.rest();
  CHECK(values(s.get(node, kKey)) == Values{"first", "second"});
}

TEST_CASE("a context from before a key was deleted and removed does not cover its new value") {
  Scenario s;
  const VectorClock old_context = s.put(s.cluster[0], kKey, "old").clock;
  s.erase(s.cluster[0], kKey);
  s.drain();
  s.put(s.cluster[0], kKey, "new");
  s.put(s.cluster[1], kKey, "late", old_context);
  CHECK(values(s.get(s.cluster[2], kKey, kFromEveryOwner)) == Values{"late", "new"});
}

TEST_CASE("the reply to a put shows every sibling that its context covers") {
  Scenario s;
  s.put(s.cluster[0], kKey, "theirs", {}, kToEveryOwner);
  const Object reply = s.put(s.cluster[0], kKey, "mine");
  CHECK(values(reply) == Values{"mine", "theirs"});
}

TEST_CASE("one key written across sixty restarts loses nothing, and comparisons then find nothing") {
  Scenario s;
  for (int n = 0; n < 60; ++n) {
    Machine& node = s.cluster[n % 3];
    node.stop(n % 2 == 0 ? Stop::kill : Stop::power_cut);
    must(node.start());
    s.wait_until("the node is back", [&] { return s.cluster.united(); });
    const Object read = s.get(node, kKey);
    REQUIRE(values(read) == (n == 0 ? Values{} : Values{std::to_string(n - 1)}));
    s.put(node, kKey, std::to_string(n), read.clock);
  }
  must(s.await(s.cluster[0], repairing()));
  CHECK(must(s.await(s.cluster[0], repairing())).objects_sent == 0);
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{"59"});
}

TEST_CASE("a clock keeps its oldest entry while a copy that it replaced is still about") {
  Scenario s;
  s.put(s.cluster[2], kKey, "old", {}, kToEveryOwner);
  s.take_down({&s.cluster[2]});
  for (int n = 0; n < 60; ++n) {
    s.cluster[0].stop(Stop::clean);
    s.bring_up({&s.cluster[0]});
    s.put(s.cluster[0], kKey, "new", s.get(s.cluster[0], kKey).clock);
  }
  s.bring_up({&s.cluster[2]});
  s.rest();
  CHECK(values(s.get(s.cluster[2], kKey)) == Values{"new"});
}

TEST_CASE("a forwarded write is applied once, however often its frame arrives") {
  Scenario s({.founders = 4});
  Machine& forwarder = *s.cluster.non_owners(kKey).front();
  s.network().weather() = {.duplicate_percent = 100, .echo_percent = 100};
  s.put(forwarder, kKey, "once");
  s.network().weather() = {};
  if (GENERATE(false, true)) {
    for (Machine* owner : s.cluster.owners(kKey)) owner->stop(Stop::kill);
    for (Machine* owner : s.cluster.owners(kKey)) must(owner->start());
    s.wait_until("the owners are back", [&] { return s.cluster.united(); });
  }
  s.network().release_echoes();
  s.run_for(100ms);
  s.rest();
  CHECK(values(s.get(forwarder, kKey)) == Values{"once"});
}

TEST_CASE("a forwarded write whose answer is lost is not sent to another replica") {
  Scenario s({.founders = 4});
  Machine& forwarder = *s.cluster.non_owners(kKey).front();
  std::optional<Result<Object>> answer;
  forwarder.ask(putting(kKey, "once"), [&](Result<Object> result) { answer = std::move(result); });
  const auto applied = [&] {
    return std::ranges::any_of(s.cluster.owners(kKey), [](Machine* m) { return !copy_on(*m, kKey).siblings.empty(); });
  };
  REQUIRE(s.scheduler().run_until(applied, 1s));
  for (Machine* owner : s.cluster.owners(kKey)) s.network().cut(owner->address(), forwarder.address());
  s.wait_until("the client has an answer", [&] { return answer.has_value(); });

  REQUIRE_FALSE(answer->ok());
  CHECK(answer->error().code == ErrorCode::outcome_unknown);
  s.reconnect();
  s.rest();
  CHECK(values(s.get(forwarder, kKey)) == Values{"once"});
}

TEST_CASE("without siblings, a put replaces what its replica holds even if its clock is behind") {
  Scenario s;
  s.cluster[0].hardware().clock_error = 24h;
  s.put(s.cluster[0], kKey, "from the future", {}, kToEveryOwner);
  must(s.await(s.cluster[1], putting({.bucket = kKey.bucket, .key = kKey.name, .content = {.value = "later"}})));
  CHECK(values(s.get(s.cluster[2], kKey, kFromEveryOwner)) == Values{"later"});
}

}  // namespace
}  // namespace kindred::sim
