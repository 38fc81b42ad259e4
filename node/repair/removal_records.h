#pragma once

#include "node/repair/horizon.h"
#include "node/view/shard_context.h"
#include "node/view/view.h"

// Keeps what horizon.h describes in the cluster's settings. Every member has a record before its tombstones go.
//
// There are two kinds. Horizons cover every removal, and guard imports and salvage. A removal that some cluster took no
// part in, because it was not linked or the bucket was not replicated, is also recorded for that cluster, and guards
// the link.
namespace kindred {

inline constexpr ClusterId kEveryCluster{0};

// This cluster's removal mark: the sum of its stores' epochs. Zero at first, and rises before each removal.
[[nodiscard]] std::uint64_t removal_mark(const ClusterView& view);

// Whether tombstones were removed by a release that kept no records.
[[nodiscard]] bool has_unrecorded_removals(const ClusterView& view);

// The horizons of this cluster, and of the clusters that its data came from.
[[nodiscard]] Horizons horizons_of(const ShardContext& shard);
[[nodiscard]] Horizon horizon_of(const ShardContext& shard, const BucketId& bucket);

// The settings that raise the cluster's horizons to these. Empty if none is higher.
[[nodiscard]] Settings horizon_updates(const ClusterView& view, const Horizons& horizons);

// What must be spread before the removal mark first rises: that removals are recorded from now on, and the present
// time for any that were not. Empty once that is done.
[[nodiscard]] Settings initial_removal_records(const ShardContext& shard,
                                               const std::vector<ClusterId>& formerly_linked);

// What must be spread before these tombstones are removed without the clusters in `left_out`.
[[nodiscard]] Settings removal_records(const ClusterView& view, const Removal& removal,
                                       const std::vector<ClusterId>& left_out);

[[nodiscard]] bool has_removed_without(const SettingsTable& settings, ClusterId cluster);

// The latest tombstone of the bucket that was removed without that cluster. Zero if there was none.
[[nodiscard]] WallTime removed_without(const SettingsTable& settings, ClusterId cluster, const BucketId& bucket);

// Whether one of those tombstones may have covered this sibling, which none of this cluster's members wrote.
[[nodiscard]] bool may_have_covered(const SettingsTable& settings, ClusterId cluster, const BucketId& bucket,
                                    const Sibling& sibling);

[[nodiscard]] bool is_actor_of_member(const ClusterConfig& config, ActorId actor);

enum class Coverage { not_covered, covered, unknown };

// Whether any tombstone that this cluster removed reached as far as this write of one of its members.
[[nodiscard]] Coverage coverage_of_own(const SettingsTable& settings, Dot dot);

// Whether any tombstone that this cluster removed may have covered the sibling, whoever wrote it.
[[nodiscard]] bool may_have_been_deleted(const ShardContext& shard, const BucketId& bucket, const Sibling& sibling);

}  // namespace kindred
