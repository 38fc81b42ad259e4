#pragma once

#include <optional>

#include "crdt/object.h"

// A claim is a put that may succeed only where the key has no value, and of which at most one wins. The owners decide
// by one round of Paxos, whose state is kept in the key's own object. So it is stored, repaired and moved like any
// copy.
//
// Each attempt is a new actor with two dots, whose counters no ordinary actor reaches:
// - its *ballot*, on a tombstone. An owner whose clock has a ballot has promised to accept no lower one.
// - the next counter, on its value. A later claim can therefore cover that value without ever having seen it.
namespace kindred {

[[nodiscard]] bool is_ballot(Dot dot);

// Whether it has a tombstone that a delete wrote, and not only those of ballots.
[[nodiscard]] bool holds_delete(const Object& object);

// The ballot that a dot of a claim belongs to. Empty for any other dot.
[[nodiscard]] std::optional<Dot> ballot_of(Dot dot);

[[nodiscard]] Dot ballot_above(const VectorClock& seen, ActorId new_actor);
[[nodiscard]] bool is_outranked(Dot ballot, const VectorClock& clock);

// The object whose merge makes the promise.
[[nodiscard]] Object promise_for(Dot ballot, WallTime now);

// `seen`, and the value of each other claim that it knows of. Once a majority has promised `ballot` and shown no value,
// none of those can win, though one may lie on a minority of the owners.
[[nodiscard]] VectorClock covering_rivals(VectorClock seen, Dot ballot);

// Whether an owner that holds `held` may accept the value that a claim proposes with this clock.
[[nodiscard]] bool may_accept(const Object& held, Dot ballot, const VectorClock& proposed, WallTime now);

}  // namespace kindred
