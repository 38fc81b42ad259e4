#pragma once

#include <map>

#include "mdc_repl/replication/horizon.h"
#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"
#include "node/view/view.h"

// How far the removal of tombstones has got. A copy of the data from before a removal may hold keys that were deleted.
namespace kindred::replication {

using RemovalMarks = std::map<ClusterId, std::uint64_t>;

// This cluster's removal mark: the sum of its stores' epochs. Zero at first, and rises before each removal.
[[nodiscard]] std::uint64_t removal_mark(const ClusterView& view);

// The marks of the clusters that this one's data came from, by a link or a snapshot, directly or through others.
[[nodiscard]] RemovalMarks inherited_marks(const ClusterView& view);

// Answers once the members that are up have them. Neither a mark nor a horizon ever falls.
Async<Ok> inherit_marks(ShardContext& shard, const RemovalMarks& marks, const Horizons& horizons);

}  // namespace kindred::replication
