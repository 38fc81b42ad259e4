#include "crdt/object.h"

#include <algorithm>
#include <array>
#include <set>

#include "test/support/script.h"

namespace kindred {
namespace {

constexpr std::size_t kReplicas = 3;

// The model names every write that has been seen, and every write that one of those replaced.
struct History {
  std::set<Dot> seen;
  std::set<Dot> replaced;

  void merge(const History& other) {
    seen.insert(other.seen.begin(), other.seen.end());
    replaced.insert(other.replaced.begin(), other.replaced.end());
  }
};

struct Copy {
  Object object;
  History history;
};

// Without fallbacks, for which the laws of merging do not hold.
Object merged(Object a, const Object& b) {
  a.merge(b);
  a.fallbacks.clear();
  return a;
}

void check_against_history(const Copy& copy, const std::vector<Dot>& all_writes) {
  RC_ASSERT(copy.object.well_formed() && copy.object.clock.well_formed());
  for (const Dot dot : all_writes) {
    RC_ASSERT(copy.object.clock.covers(dot) == copy.history.seen.contains(dot));
    RC_ASSERT(copy.object.holds(dot) == (copy.history.seen.contains(dot) && !copy.history.replaced.contains(dot)));
  }
}

// Replicas take writes with contexts of any age, hear stale news, lose values and restart.
// Returns every state that one had.
std::vector<Copy> play(Script& script) {
  std::array<Copy, kReplicas> replicas;
  std::array<Dot, kReplicas> last_dots{{{ActorId{1}, 0}, {ActorId{2}, 0}, {ActorId{3}, 0}}};
  std::uint64_t actors = kReplicas;
  std::vector<Copy> states(1);
  std::vector<Dot> writes;
  while (script.next_step()) {
    const std::size_t at = script.pick(kReplicas);
    Copy& replica = replicas[at];
    const Copy earlier = states[script.pick(states.size())];
    const std::size_t action = script.pick(9);
    if (action == 0) {
      last_dots[at] = {ActorId{++actors}, 0};
      replica = earlier;  // A new actor may start from any disk at all.
    } else if (action == 8) {
      std::vector<Sibling>& siblings = replica.object.siblings;
      if (!siblings.empty()) siblings[script.pick(siblings.size())].lose_content();
    } else if (action < 4) {
      const Object before = replica.object;
      const bool changed = replica.object.merge(earlier.object);
      RC_ASSERT(changed == (replica.object != before));
      replica.history.merge(earlier.history);
    } else {
      last_dots[at].counter += 1 + script.pick(3);
      writes.push_back(last_dots[at]);
      replica.object.put(
          earlier.object.clock,
          {{.dot = writes.back(), .kind = Sibling::kind_of(script.pick(4) == 0), .content = {.value = "v"}}});
      replica.history.merge({.seen = earlier.history.seen, .replaced = earlier.history.seen});
      replica.history.seen.insert(writes.back());
    }
    check_against_history(replica, writes);
    states.push_back(replica);
  }
  return states;
}

Sibling written_at(Dot dot, int seconds) { return {.dot = dot, .written = WallTime(std::chrono::seconds(seconds))}; }

}  // namespace

TEST_CASE("an object holds exactly the writes that it has seen and nothing has replaced") {
  for_all_scripts([](Script& script) { play(script); });
}

TEST_CASE("merging objects is commutative, associative and idempotent") {
  for_all_scripts([](Script& script) {
    const std::vector<Copy> states = play(script);
    const auto any = [&]() -> const Object& { return states[script.pick(states.size())].object; };
    for (int round = 0; round < 5; ++round) {
      const Object& a = any();
      const Object& b = any();
      const Object& c = any();
      RC_ASSERT(merged(a, b) == merged(b, a));
      RC_ASSERT(merged(merged(a, b), c) == merged(a, merged(b, c)));
      RC_ASSERT(!Object(a).merge(a));
      RC_ASSERT(a.supersedes(b) == (a != b && merged(b, a) == a && !a.has_lost_sibling()));
    }
  });
}

TEST_CASE("a vector clock covers what a plain set of dots does") {
  for_all_scripts([](Script& script) {
    constexpr std::uint64_t kLargest = 5;
    std::array<VectorClock, 2> clocks;
    std::array<std::set<Dot>, 2> models;
    while (script.next_step()) {
      const std::size_t at = script.pick(2);
      const Dot dot{ActorId{script.pick(kLargest)}, 1 + script.pick(kLargest)};
      const std::size_t action = script.pick(3);
      if (action == 0) {
        clocks[at].add(dot);
        for (std::uint64_t n = 1; n <= dot.counter; ++n) models[at].insert({dot.actor, n});
      } else if (action == 1) {
        clocks[at].retreat_before(dot);
        for (std::uint64_t n = dot.counter; n <= kLargest; ++n) models[at].erase({dot.actor, n});
      } else {
        clocks[at].join(clocks[1 - at]);
        models[at].insert(models[1 - at].begin(), models[1 - at].end());
      }
      RC_ASSERT(clocks[at].well_formed());
      RC_ASSERT((clocks[0] == clocks[1]) == (models[0] == models[1]));
      for (std::uint64_t n = 0; n < kLargest * kLargest; ++n) {
        const Dot probe{ActorId{n / kLargest}, 1 + n % kLargest};
        RC_ASSERT(clocks[at].covers(probe) == models[at].contains(probe));
      }
    }
  });
}

TEST_CASE("the last sibling written wins, and the dot breaks a tie") {
  Object object;
  object.put({}, {written_at({ActorId{1}, 1}, 9), written_at({ActorId{2}, 1}, 9), written_at({ActorId{3}, 1}, 8)});
  CHECK(object.last_written().dot == Dot{ActorId{2}, 1});
}

TEST_CASE("a sibling counts as a tombstone from the moment that it expires") {
  const WallTime expiry(std::chrono::seconds(10));
  Object object;
  object.put({}, {{.dot = {ActorId{1}, 1}, .expires = expiry}});
  CHECK(object.has_live_sibling(expiry - Duration(1)));
  CHECK_FALSE(object.has_live_sibling(expiry));
}

TEST_CASE("a lost sibling is live, and gets its content back from any copy that has it") {
  Object sound;
  sound.put({}, {{.dot = {ActorId{1}, 1}, .content = {.value = "v", .indexes = {{"a_bin", "b"}}}, .lineage = "l"}});
  Object lost = sound;
  lost.siblings[0].lose_content();
  CHECK((lost.has_lost_sibling() && lost.has_live_sibling(WallTime())));
  CHECK(lost.siblings[0].content == Content{.indexes = {{"a_bin", "b"}}});
  CHECK((sound.supersedes(lost) && !lost.supersedes(sound)));
  CHECK(merged(sound, lost) == sound);
  CHECK(lost.merge(sound));
  CHECK(lost == sound);
}

TEST_CASE("a value that a lost sibling replaces is kept aside until no sibling is lost") {
  Object earlier;
  earlier.put({}, {{.dot = {ActorId{1}, 1}, .content = {.value = "earlier"}}});
  Object later = earlier;
  later.put(earlier.clock, {{.dot = {ActorId{1}, 2}, .content = {.value = "later"}}});
  Object lost = later;
  lost.siblings[0].lose_content();

  Object held = GENERATE_COPY(earlier, lost);
  CHECK(held.merge(held == lost ? earlier : lost));
  CHECK((held.siblings == lost.siblings && held.fallbacks == earlier.siblings));
  SECTION("it is healed") { CHECK((held.merge(later) && held == later)); }
  SECTION("it is replaced") {
    held.put(lost.clock, {{.dot = {ActorId{1}, 3}}});
    CHECK(held.fallbacks.empty());
  }
  SECTION("a deleted value is no fallback") {
    lost.erased.seen = earlier.clock;
    CHECK((held.merge(lost) && held.fallbacks.empty()));
  }
}

TEST_CASE("a tombstone has no content to lose, and a sibling of an unknown kind is malformed") {
  Sibling tombstone{.kind = Sibling::Kind::tombstone};
  tombstone.lose_content();
  CHECK(tombstone.is_deleted());
  CHECK_FALSE(Sibling{.kind = Sibling::Kind{3}}.well_formed());
}

TEST_CASE("siblings that are repeated, unsorted or outside the clock are not well formed") {
  const Sibling a{.dot = {ActorId{1}, 1}};
  const Sibling b{.dot = {ActorId{2}, 1}};
  const VectorClock both{{a.dot, b.dot}};
  CHECK(Object{both, {a, b}}.well_formed());
  CHECK_FALSE(Object{both, {b, a}}.well_formed());
  CHECK_FALSE(Object{both, {a, a}}.well_formed());
  CHECK_FALSE(Object{{{a.dot}}, {a, b}}.well_formed());
}

}  // namespace kindred
