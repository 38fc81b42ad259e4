#include <catch2/catch.hpp>

#include "delivery/job.h"
#include "delivery/queues.h"

namespace kindred::delivery {
namespace {

using namespace std::chrono_literals;

const Instant kStart{1h};

// The sources of the jobs that may go now, each of which is finished at once.
std::string drain(Queues& queues, Instant now, const Policy& policy = {}) {
  std::string sources;
  while (const auto turn = queues.next(now, policy)) {
    sources += turn->source();
    queues.finish(*turn);
  }
  return sources;
}

Queues queues_of(std::string_view sources) {
  Queues queues;
  for (const char source : sources) queues.add({source}, {});
  return queues;
}

TEST_CASE("sources take turns, and leave nothing behind") {
  Queues queues = queues_of("aaaabcc");
  CHECK(drain(queues, kStart) == "abcacaa");
  CHECK(queues.empty());
  CHECK_FALSE(queues.next_change());
}

TEST_CASE("a source cannot outrun its rate by letting its queue run empty") {
  const Policy policy{.source_rate = 10};
  Queues queues = queues_of("a");
  CHECK(drain(queues, kStart, policy) == "a");
  queues.add("a", {});
  CHECK(drain(queues, kStart + 50ms, policy).empty());
  CHECK(drain(queues, *queues.next_change(), policy) == "a");
}

TEST_CASE("a source at its concurrency waits for one of its own jobs") {
  const Policy policy{.source_concurrency = 1};
  Queues queues = queues_of("aab");
  const auto first = queues.next(kStart, policy);
  CHECK(drain(queues, kStart, policy) == "b");
  queues.finish(*first);
  CHECK(drain(queues, kStart, policy) == "a");
}

TEST_CASE("a deferred job holds up its source only when asked to") {
  Queues queues = queues_of("aabb");
  queues.defer(*queues.next(kStart, {}), kStart + 2s);
  queues.defer(*queues.next(kStart, {}), kStart + 2s, kStart + 1s);
  CHECK(drain(queues, kStart) == "a");
  CHECK(drain(queues, kStart + 1s) == "b");
  CHECK(drain(queues, kStart + 2s) == "ab");
}

TEST_CASE("removing jobs spares the executing, and drops queues that are left empty") {
  Queues queues = queues_of("abc");
  const auto executing = queues.next(kStart, {});
  queues.defer(*queues.next(kStart, {}), kStart + 1s);
  queues.remove_if([](const std::string&, const QueuedJob&) { return true; });
  CHECK(queues.jobs() == 1);
  queues.finish(*executing);
  CHECK(drain(queues, kStart + 1s).empty());
  CHECK(queues.empty());
}

TEST_CASE("the back-off doubles to its limit, with jitter of up to a half") {
  const Policy policy{.first_retry = 1s, .longest_retry = 10s};
  CHECK(back_off(policy, 1, 0) == 1s);
  CHECK(back_off(policy, 3, 0) == 4s);
  CHECK(back_off(policy, 3, 2'000'000) == 2s);
  CHECK(back_off(policy, 4'000'000'000, 0) == 10s);
}

TEST_CASE("a destination that answers half of its requests is not held back") {
  Ramp ramp;
  for (int attempt = 0; attempt < 10'000; ++attempt) {
    ramp.record(kStart + attempt * 1ms, attempt % 2 == 0);
    REQUIRE(ramp.allowance(kStart + attempt * 1ms) == 0);
  }
}

TEST_CASE("a destination that fails only once in each long timeout is held back too") {
  Ramp ramp;
  for (int attempt = 0; attempt < 16; ++attempt) ramp.record(kStart + attempt * 10s, false);
  CHECK(ramp.allowance(kStart + 1h) == Ramp::kLowestRate);
}

TEST_CASE("a destination is failing after six failures, and not for being resumed or for an old outage") {
  Ramp ramp;
  ramp.begin_again(kStart);
  for (int attempt = 0; attempt < 6; ++attempt) {
    CHECK_FALSE(ramp.failing());
    ramp.record(kStart, false);
  }
  CHECK(ramp.failing());
  for (int attempt = 0; attempt < 1000; ++attempt) ramp.record(kStart, false);
  for (int attempt = 0; attempt < 6; ++attempt) ramp.record(kStart, true);
  CHECK_FALSE(ramp.failing());
}

TEST_CASE("a refusal stands against another driver's attempt, but not against a replay") {
  Trail trail{.events = {{WallTime(1s), 1, JobState::discarded}, {WallTime(2s), 1, JobState::executing}}};
  CHECK(trail.state() == JobState::discarded);
  trail.events.push_back({WallTime(3s), 0, JobState::waiting});
  CHECK(trail.state() == JobState::waiting);
}

TEST_CASE("a long history loses its middle, but not its outcome") {
  Trail trail;
  for (std::uint32_t attempt = 0; attempt < 3000; ++attempt) {
    trail.events.push_back(
        {WallTime(attempt * 1s), attempt, attempt == 1500 ? JobState::succeeded : JobState::executing});
  }
  trail.merge({});
  CHECK(trail.events.size() == Trail::kMostEvents + 1);
  CHECK(trail.state() == JobState::succeeded);
  CHECK(trail.attempts() == 2999);
}

}  // namespace
}  // namespace kindred::delivery
