#include "node/replica/mutation.h"

#include <algorithm>

namespace kindred {

const Put* put_in(const Mutation& mutation) {
  const auto* guarded = std::get_if<GuardedPut>(&mutation);
  return guarded != nullptr ? &guarded->put : std::get_if<Put>(&mutation);
}

bool replaces_all(const Mutation& mutation, const Object& held) {
  if (const auto* absorb = std::get_if<Absorb>(&mutation)) {
    const Object& other = absorb->object;
    const auto replaced = [&other](const Sibling& s) { return other.clock.covers(s.dot) && !other.holds(s.dot); };
    return !other.has_lost_sibling() && std::ranges::all_of(held.siblings, replaced);
  }
  const Put* put = put_in(mutation);
  // A chat document's lineage follows from those of the siblings that it replaces.
  if (put == nullptr || !put->document_kind.empty()) return false;
  return put->replace_held ||
         std::ranges::all_of(held.siblings, [put](const Sibling& s) { return put->context.covers(s.dot); });
}

RoomFor room_for(const Mutation& mutation) {
  if (const auto* absorb = std::get_if<Absorb>(&mutation)) return room_for(absorb->object);
  const Put* put = put_in(mutation);
  return put != nullptr && std::ranges::all_of(put->drafts, &Draft::deleted) ? RoomFor::deletes : RoomFor::new_data;
}

RoomFor room_for(const Object& merged) {
  return std::ranges::all_of(merged.siblings, &Sibling::is_deleted) ? RoomFor::deletes : RoomFor::new_data;
}

}  // namespace kindred
