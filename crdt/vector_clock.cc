#include "crdt/vector_clock.h"

#include <algorithm>

namespace kindred {
namespace {

auto place_of(auto& latest, ActorId actor) { return std::lower_bound(latest.begin(), latest.end(), Dot{actor, 0}); }

}  // namespace

std::uint64_t VectorClock::counter_of(ActorId actor) const {
  const auto entry = place_of(latest, actor);
  return entry != latest.end() && entry->actor == actor ? entry->counter : 0;
}

bool VectorClock::covers(const VectorClock& other) const {
  return std::ranges::all_of(other.latest, [this](Dot dot) { return covers(dot); });
}

void VectorClock::add(Dot dot) {
  const auto entry = place_of(latest, dot.actor);
  if (entry != latest.end() && entry->actor == dot.actor) {
    entry->counter = std::max(entry->counter, dot.counter);
  } else {
    latest.insert(entry, dot);
  }
}

void VectorClock::join(const VectorClock& other) {
  for (const Dot dot : other.latest) add(dot);
}

void VectorClock::retreat_before(Dot dot) {
  if (!covers(dot)) return;
  const auto entry = place_of(latest, dot.actor);
  entry->counter = dot.counter - 1;
  if (entry->counter == 0) latest.erase(entry);
}

bool VectorClock::well_formed() const {
  const auto out_of_order = [](Dot a, Dot b) { return a.actor >= b.actor; };
  return std::adjacent_find(latest.begin(), latest.end(), out_of_order) == latest.end() &&
         std::none_of(latest.begin(), latest.end(), [](Dot dot) { return dot.counter == 0; });
}

}  // namespace kindred
