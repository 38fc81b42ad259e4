#pragma once

#include "mdc_repl/replication/linked_removals.h"
#include "node/runtime/coroutine.h"

// Keeps a link from bringing back keys that this cluster deleted, and whose tombstones it removed, while the source
// took no part: it was not linked then, or the bucket was not replicated.
namespace kindred::replication {

// Whether a shipped object holds anything that such a delete may have removed. `held` is what is known of the key here.
[[nodiscard]] bool may_revive(const ShardContext& shard, const ClusterConfig& source, const ObjectKey& key,
                              const Object& held, const Object& shipped);

struct Screened {
  Object object;
  bool changed = false;  // Deleted values were taken out, so the source needs this version too.
};

// Asks every member for the key, and gives what to merge in place of `shipped`.
//
// A write is known to have been deleted only if a member of this cluster made it, removed tombstones reached as far as
// its dot, no member has a trace of it, and no store that could have held it has been filled since. It is then deleted
// again. A write that may as well have been lost, or never have arrived, is refused with ErrorCode::conflict.
// ErrorCode::unavailable means that the shipment should be sent again.
Async<Screened> screen(ShardContext& shard, ClusterConfig source, ObjectKey key, Object shipped);

}  // namespace kindred::replication
