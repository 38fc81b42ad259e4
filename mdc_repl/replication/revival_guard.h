#pragma once

#include "mdc_repl/replication/removal_records.h"

// Keeps a link from bringing back keys that this cluster deleted, and whose tombstones it removed, while the source
// took no part: it was not linked then, or the bucket was not replicated.
namespace kindred::replication {

// Whether a shipped object has a value that such a delete may have replaced. `held` is what is known of the key here.
[[nodiscard]] bool may_revive(const ClusterView& view, const ClusterConfig& source, const ObjectKey& key,
                              const Object& held, const Object& shipped);

struct Screened {
  Object object;
  bool changed = false;  // Deleted values were taken out, so the source needs this version too.
};

// Asks every member for the key, and gives what to merge in place of `shipped`. A value that a member of this cluster
// wrote, and of which none has a trace, was deleted: it is left out, with a tombstone in its place if nothing else
// remains. Another cluster's value may instead never have arrived, so it is refused with ErrorCode::conflict, unless
// the operator has chosen to `revive`. ErrorCode::unavailable means that the shipment should be sent again.
void screen(ShardContext& shard, const ClusterConfig& source, const ObjectKey& key, Object shipped, bool revive,
            const Callback<Screened>& done);

}  // namespace kindred::replication
