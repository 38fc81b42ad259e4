#include "node/salvage/doubt.h"

#include <catch2/catch.hpp>

#include "node/salvage/quarantine_files.h"

namespace kindred {
namespace {

constexpr Dot kBeforeRemoval{ActorId{1}, 5};
constexpr Dot kWrittenAlone{ActorId{2}, 1};
constexpr Dot kInCluster{ActorId{3}, 1};

Object after_put(Object object, Dot dot, const VectorClock& context = {}, const std::string& content_type = "") {
  object.put(context, {Sibling{.dot = dot, .content = {.content_type = content_type}}});
  return object;
}

Object after_delete(Object object, Dot dot) {
  const VectorClock seen = object.clock;
  object.erased.join({seen, {{dot}}});
  object.put(seen, {Sibling{.dot = dot, .kind = Sibling::Kind::tombstone}});
  return object;
}

Judgement judged(const Object& old, const Object& held = {}) {
  return judge_old_copy(old, held, [](const Sibling& sibling) { return sibling.dot.actor == kBeforeRemoval.actor; });
}

TEST_CASE("a salvaged value that the cluster has deleted or still has is dropped") {
  const Object old = after_put({}, kBeforeRemoval);
  const Judgement judgement = judged(old, GENERATE(true, false) ? old : after_delete(old, kInCluster));
  CHECK_FALSE(judgement.quarantine);
  CHECK(judgement.to_merge.siblings.empty());
}

TEST_CASE("of two salvaged siblings the new one is merged, and the doubtful one can still be merged later") {
  const Object held = GENERATE(Object{}, after_put({}, kInCluster));
  const Object old = after_put(after_put({}, kBeforeRemoval), kWrittenAlone, held.clock);
  Judgement judgement = judged(old, held);
  CHECK(judgement.quarantine);
  REQUIRE(judgement.to_merge.siblings.size() == 1);
  CHECK(judgement.to_merge.holds(kWrittenAlone));
  judgement.to_merge.merge(old);
  CHECK(judgement.to_merge.holds(kBeforeRemoval));
}

TEST_CASE("a doubtful value stays in doubt when a salvage is repeated") {
  Object old = after_put({}, kBeforeRemoval);
  old.merge(GENERATE(after_put({}, kWrittenAlone), after_delete({}, kWrittenAlone)));
  const Object first = judged(old).to_merge;
  REQUIRE(first.holds(kWrittenAlone));
  const Judgement again = judged(old, first);
  CHECK(again.quarantine);
  CHECK(again.to_merge.siblings.empty());
}

TEST_CASE("a salvaged tombstone does not vouch for a doubtful value that another store wrote over it") {
  const Object tombstone = after_delete({}, kWrittenAlone);
  const Judgement judgement = judged(after_put(tombstone, kBeforeRemoval, tombstone.clock), tombstone);
  CHECK(judgement.quarantine);
  CHECK(judgement.to_merge.siblings.empty());
}

TEST_CASE("a new write over a doubtful one is merged, unless it carries that one's parts") {
  const Object first = after_put({}, kBeforeRemoval);
  CHECK(judged(after_put(first, kWrittenAlone, first.clock)).to_merge.holds(kWrittenAlone));

  const Object set = after_put(first, kWrittenAlone, first.clock, "application/riak_set");
  CHECK(judged(set).quarantine);
  CHECK(judged(set).to_merge.siblings.empty());
  CHECK(judged(set, first).to_merge.holds(kWrittenAlone));
  CHECK(judged(set, after_delete(first, kInCluster)).to_merge.holds(kWrittenAlone));
}

TEST_CASE("a salvaged tombstone deletes what it saw, and stays away from a key that was made again") {
  const Object value = after_put({}, kInCluster);
  CHECK_FALSE(judged(after_delete(value, kBeforeRemoval), value).to_merge.holds(kInCluster));
  CHECK(judged(after_delete(value, kBeforeRemoval), value).to_merge.holds(kBeforeRemoval));

  const Judgement judgement = judged(after_delete({}, kBeforeRemoval), value);
  CHECK_FALSE(judgement.quarantine);
  CHECK(judgement.to_merge.siblings.empty());
}

TEST_CASE("a damaged quarantine file gives the copies before the damage, and never a wrong one") {
  const Object object = after_put({}, kBeforeRemoval);
  const std::string bytes = encode_quarantine({{{.name = "first"}, object}, {{.name = "other"}, object}});
  REQUIRE(decode_quarantine(bytes).size() == 2);
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    std::string damaged = bytes;
    damaged[place] ^= 4;
    CHECK(decode_quarantine(damaged).size() == (place < bytes.size() / 2 ? 0 : 1));
  }
}

}  // namespace
}  // namespace kindred
