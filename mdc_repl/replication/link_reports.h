#pragma once

#include "mdc_repl/replication/cluster_gossip.h"
#include "mdc_repl/replication/replication.h"

// Status and sync, which ask every shard of the cluster, as replication.h describes them. Used on the first shard's
// loop.
namespace kindred::replication {

[[nodiscard]] Status check_can_sync(const LinkedClusters& clusters, const std::string& name);
Async<SyncSummary> sync_link(LinkedClusters& clusters, const ClusterGossip& gossip, std::string name,
                             bool revive_deleted);
Async<ReplicationStatus> collect_status(LinkedClusters& clusters, const ClusterGossip& gossip,
                                        Replication::Scope scope);

}  // namespace kindred::replication
