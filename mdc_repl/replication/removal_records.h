#pragma once

#include "mdc_repl/replication/horizon.h"
#include "mdc_repl/replication/linked_clusters.h"

// Keeps what horizon.h describes in the cluster's settings. Every member has a record before its tombstones go.
//
// There are two kinds. Horizons cover every removal, and guard imports. A removal that some cluster took no part in,
// because it was not linked or the bucket was not replicated, is also recorded for that cluster, and guards the link.
namespace kindred::replication {

// The horizons of this cluster, and of the clusters that its data came from.
[[nodiscard]] Horizons horizons_of(const ShardContext& shard);
[[nodiscard]] Horizon horizon_of(const ShardContext& shard, const BucketId& bucket);

// The settings that raise the cluster's horizons to these. Empty if none is higher.
[[nodiscard]] Settings horizon_updates(const ClusterView& view, const Horizons& horizons);

// What must be spread before the removal mark first rises: that removals are recorded from now on, and the present
// time for any that were not. Empty once that is done.
[[nodiscard]] Settings initial_removal_records(LinkedClusters& clusters);

// If the data folder has unrecorded removals, spreads those records once the node is ready, ahead of any new link.
void record_earlier_removals(LinkedClusters& clusters);

// Answers once the members that are up have the records.
Async<Ok> record_removal(LinkedClusters& clusters, const Removal& removal, bool replicated);

[[nodiscard]] bool has_removed_without(const Settings& settings, ClusterId cluster);

// The latest tombstone of the bucket that was removed without that cluster. Zero if there was none.
[[nodiscard]] WallTime removed_without(const Settings& settings, ClusterId cluster, const BucketId& bucket);

// Whether one of those tombstones may have covered this sibling, which none of this cluster's members wrote.
[[nodiscard]] bool may_have_covered(const Settings& settings, ClusterId cluster, const BucketId& bucket,
                                    const Sibling& sibling);

[[nodiscard]] bool is_actor_of_member(const ClusterConfig& config, ActorId actor);

enum class Coverage { not_covered, covered, unknown };

// Whether any tombstone that this cluster removed reached as far as this write of one of its members.
[[nodiscard]] Coverage coverage_of_own(const Settings& settings, Dot dot);

}  // namespace kindred::replication
