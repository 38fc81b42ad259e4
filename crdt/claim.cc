#include "crdt/claim.h"

#include <algorithm>
#include <tuple>

namespace kindred {
namespace {

// An actor that made a million writes a second would get here in 142 years. Ballots are the even counters from here.
constexpr std::uint64_t kFirstBallot = std::uint64_t{1} << 52;

}  // namespace

bool is_ballot(Dot dot) { return ballot_of(dot) == dot; }

bool holds_delete(const Object& object) {
  return std::ranges::any_of(object.siblings, [](const Sibling& s) { return s.is_deleted() && !is_ballot(s.dot); });
}

std::optional<Dot> ballot_of(Dot dot) {
  if (dot.counter < kFirstBallot || dot.counter >= 2 * kFirstBallot) return std::nullopt;
  return Dot{dot.actor, dot.counter - dot.counter % 2};
}

Dot ballot_above(const VectorClock& seen, ActorId new_actor) {
  Dot ballot{new_actor, kFirstBallot};
  for (const Dot dot : seen.latest) {
    if (const std::optional<Dot> other = ballot_of(dot)) ballot.counter = std::max(ballot.counter, other->counter + 2);
  }
  return ballot;
}

bool is_outranked(Dot ballot, const VectorClock& clock) {
  return std::ranges::any_of(clock.latest, [ballot](Dot dot) {
    const std::optional<Dot> other = ballot_of(dot);
    return other && std::tie(other->counter, other->actor) > std::tie(ballot.counter, ballot.actor);
  });
}

Object promise_for(Dot ballot, WallTime now) {
  return {.clock = {{ballot}}, .siblings = {{.dot = ballot, .written = now, .kind = Sibling::Kind::tombstone}}};
}

VectorClock covering_rivals(VectorClock seen, Dot ballot) {
  for (Dot& dot : seen.latest) {
    if (is_ballot(dot) && dot != ballot) ++dot.counter;
  }
  return seen;
}

bool may_accept(const Object& held, Dot ballot, const VectorClock& proposed, WallTime now) {
  const auto is_in_the_way = [&](const Sibling& s) { return !s.is_tombstone(now) && !proposed.covers(s.dot); };
  return !is_outranked(ballot, held.clock) && std::ranges::none_of(held.siblings, is_in_the_way);
}

}  // namespace kindred
