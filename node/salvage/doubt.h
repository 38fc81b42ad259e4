#pragma once

#include <functional>
#include <map>

#include "crdt/object.h"
#include "node/store/store_state.h"
#include "node/view/view.h"

// Decides what of a store that was set aside may be merged without undoing a delete. Pure.
namespace kindred {

enum class Origin { this_cluster, another_cluster, unknown };

// `former_ids` are those that the data folder had, with their clusters.
[[nodiscard]] Origin origin_of(const StoreState& old, std::uint32_t shard, const ClusterView& view,
                               const std::map<NodeId, ClusterId>& former_ids);

// Whether the store took part in every removal of tombstones. It then holds no value whose tombstone is gone, outside
// its doubtful arcs. Unless the store has this node's id, the view must have heard every member.
[[nodiscard]] bool is_current(const StoreState& old, std::uint32_t shard, const ClusterView& view);

// The arcs of which a current store has every key.
[[nodiscard]] ArcsByCopies whole_arcs(const StoreState& old);

struct Judgement {
  Object to_merge;          // No siblings if the cluster has nothing to gain.
  bool quarantine = false;  // The old copy holds something that may have been deleted.
};

// For a copy from a store that is not current. `held` is the merge of what the key's owners have, and
// `may_be_deleted` says whether a removed tombstone may have covered a write.
[[nodiscard]] Judgement judge_old_copy(const Object& old, Object held,
                                       const std::function<bool(const Sibling&)>& may_be_deleted);

}  // namespace kindred
