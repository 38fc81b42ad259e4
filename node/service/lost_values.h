#pragma once

#include <cstdint>
#include <functional>

#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"
#include "ring/key.h"

// Keys that have a lost sibling: one whose content could not be read from disk.
namespace kindred {

class Coordinator;
class Store;
struct ClusterView;

// What a request gives if the sibling is still lost after a read of all owners. It is ErrorCode::damaged, and says
// which owners are down and what can be done.
[[nodiscard]] Error value_is_lost(const ClusterView& view, const ObjectKey& key);

// Visits the keys that are lost in this store, a few at a time. A visit that fails does not stop the others, and the
// first error is given at the end.
Async<Ok> for_each_lost_key(Store& store, std::function<Async<Ok>(const ObjectKey&)> visit);

// Gives up the siblings of `key` that no member has a sound copy of. The values that they replaced come back if an
// owner still had them, and the key is deleted if no value remains. Says whether there were any. It fails with
// ErrorCode::unavailable, changing nothing, unless every owner answers.
Async<bool> accept_lost_value(ShardContext& shard, Coordinator& coordinator, ObjectKey key);

// Does that for each key that is lost in this shard's store, and counts those that had such siblings.
Async<std::uint64_t> accept_lost_values(ShardContext& shard, Store& store, Coordinator& coordinator);

}  // namespace kindred
