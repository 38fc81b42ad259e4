#pragma once

#include "mdc_repl/replication/neighbours.h"
#include "node/peer/rpc.h"

namespace kindred::replication {

// One shard's side of the links: which clusters there are, which of their nodes answer, and calls to those nodes.
//
// These calls have an Rpc of their own, so another cluster can reach only the messages that are served there. One
// may be delivered twice, but never long after it was sent.
class Border {
 public:
  Border(ShardContext& home, Rpc::Send send);

  ShardContext& home() { return home_; }

  // As home(), but its Rpc and view are about the nodes of all neighbours together.
  ShardContext& abroad() { return abroad_; }

  // These change only between tasks, so keep no reference across them. Each gives null for a stranger.
  [[nodiscard]] const Neighbours& neighbours() const { return neighbours_; }
  [[nodiscard]] const Neighbour* find(ClusterId cluster) const;
  [[nodiscard]] const Neighbour* cluster_of(NodeId node) const;

  [[nodiscard]] Result<const Neighbour*> destination_named(const std::string& link_name) const;

  [[nodiscard]] std::vector<NodeId> members_up(ClusterId cluster) const;

  // The first of that cluster's members that answers.
  [[nodiscard]] Result<Target> spokesman_of(ClusterId cluster) const;

  // The listener is called when the neighbours, or who is up among them, may have changed.
  void subscribe(Task listener);

  // `nodes` is sorted.
  void set_up(std::vector<NodeId> nodes);

 private:
  void follow_settings();

  ShardContext& home_;
  Neighbours neighbours_;
  ViewFeed view_;
  Rpc rpc_;
  ShardContext abroad_;
};

}  // namespace kindred::replication
