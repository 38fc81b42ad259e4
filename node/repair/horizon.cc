#include "node/repair/horizon.h"

#include <algorithm>

namespace kindred {

BucketSlot slot_of(const BucketId& bucket) {
  constexpr std::uint64_t kSlots = 4096;
  return static_cast<BucketSlot>(hash_of(ObjectKey{bucket, ""}) % kSlots);
}

Horizon Horizon::all_before(WallTime time) {
  return {time, static_cast<std::uint64_t>(time.time_since_epoch().count())};
}

void Horizon::raise_to(const Horizon& other) {
  written = std::max(written, other.written);
  imported = std::max(imported, other.imported);
}

Horizon horizon_of(const Horizons& horizons, const BucketId& bucket) {
  Horizon horizon;
  for (const BucketSlot slot : {slot_of(bucket), kEveryBucket}) {
    if (const auto found = horizons.find(slot); found != horizons.end()) horizon.raise_to(found->second);
  }
  return horizon;
}

void RemovedTombstones::add(const Object& tombstones) {
  for (const Sibling& sibling : tombstones.siblings) written = std::max(written, sibling.written);
  for (const Dot dot : tombstones.clock.latest) covered[dot.actor] = std::max(covered[dot.actor], dot.counter);
}

bool has_parts(const Sibling& sibling) {
  return !sibling.is_deleted() &&
         (!sibling.lineage.empty() || sibling.content.content_type.starts_with("application/riak_"));
}

std::vector<const Sibling*> unseen_values_before(WallTime horizon, const Object& current, const Object& incoming) {
  std::vector<const Sibling*> values;
  const auto replaced = [&](const Sibling& s) { return incoming.clock.covers(s.dot) && !incoming.holds(s.dot); };
  if (horizon == WallTime() || std::ranges::any_of(current.siblings, replaced)) return values;
  for (const Sibling& sibling : incoming.siblings) {
    if (!sibling.is_deleted() && sibling.written <= horizon && !current.clock.covers(sibling.dot)) {
      values.push_back(&sibling);
    }
  }
  return values;
}

}  // namespace kindred
