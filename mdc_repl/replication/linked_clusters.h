#pragma once

#include "mdc_repl/replication/link_settings.h"
#include "node/peer/rpc.h"

namespace kindred::replication {

// What one shard knows of the clusters that this one is linked with: their configurations, and which of their members
// are up.
class LinkedClusters {
 public:
  LinkedClusters(ShardContext& local, ShardContext& remote);

  ShardContext& local() { return local_; }

  // As local(), but its Rpc and view are about the members of all linked clusters together.
  ShardContext& remote() { return remote_; }

  // These change only between tasks, so keep no reference across them. Null if not linked.
  [[nodiscard]] const LinkedClusterMap& all() const { return clusters_; }
  [[nodiscard]] const LinkedCluster* find(ClusterId cluster) const;
  [[nodiscard]] const LinkedCluster* cluster_of(NodeId node) const;

  [[nodiscard]] Result<const LinkedCluster*> destination_named(const std::string& link_name) const;

  [[nodiscard]] std::vector<NodeId> members_up(ClusterId cluster) const;

  // The first of that cluster's members that answers.
  [[nodiscard]] Result<Target> first_member_up(ClusterId cluster) const;

  // The listener is called when the linked clusters, or who is up among them, may have changed.
  void subscribe(Task listener);

  // `nodes` is sorted.
  void set_up(std::vector<NodeId> nodes);

 private:
  void follow_settings();

  ShardContext& local_;
  ShardContext& remote_;
  LinkedClusterMap clusters_;
};

}  // namespace kindred::replication
