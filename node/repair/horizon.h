#pragma once

#include <map>

#include "crdt/object.h"
#include "ring/key.h"

// What a cluster still knows about deletes whose tombstones it has removed. A delete is stamped later than all that it
// replaces, so a version that was written after a bucket's last removed tombstone cannot have been deleted. Pure.
namespace kindred {

// The actor of all imports from Riak. Its counter is the time at which Riak's version was written.
inline constexpr ActorId kRiakImporter{0x7269616b};

// Buckets are hashed into a fixed number of slots, so that the records stay small however many buckets there are.
using BucketSlot = std::uint32_t;
inline constexpr BucketSlot kEveryBucket = UINT32_MAX;
[[nodiscard]] BucketSlot slot_of(const BucketId& bucket);

// Zero where nothing has been removed.
struct Horizon {
  WallTime written{};          // Of the latest tombstone that was removed.
  std::uint64_t imported = 0;  // The highest counter of kRiakImporter that such a tombstone covered.

  // For deletes of which nothing is known but that they came before `time`.
  static Horizon all_before(WallTime time);

  void raise_to(const Horizon& other);
};

using Horizons = std::map<BucketSlot, Horizon>;

[[nodiscard]] Horizon horizon_of(const Horizons& horizons, const BucketId& bucket);

// The tombstones of one slot that are about to be removed.
struct RemovedTombstones {
  WallTime written{};                        // The latest.
  std::map<ActorId, std::uint64_t> covered;  // The join of their clocks.

  void add(const Object& tombstones);
};

using Removal = std::map<BucketSlot, RemovedTombstones>;

// Whether it is a data type or a chat document, which carries on parts of the writes that it replaced.
[[nodiscard]] bool has_parts(const Sibling& sibling);

// The values in `incoming` that would be news to `current`, and might have been deleted if they were written by
// `horizon`. None if `incoming` descends from something in `current`, since the key was then never removed.
[[nodiscard]] std::vector<const Sibling*> unseen_values_before(WallTime horizon, const Object& current,
                                                               const Object& incoming);

}  // namespace kindred
