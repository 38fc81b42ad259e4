#pragma once

#include <functional>

#include "node/cluster/clocks.h"
#include "node/cluster/records.h"
#include "node/view/view.h"

namespace kindred {

// The one place where a node's view changes. The first shard has each new view before the call returns.
class ClusterState {
 public:
  ClusterState(Loop& loop, NodeRecords& records, std::function<void(const ClusterView&)> publish);

  [[nodiscard]] static ClusterView first_view(const NodeRecords& records);

  // Takes a configuration that has been agreed on, if it is newer.
  void adopt(ClusterConfig config);
  void merge(const Settings& settings);
  void set_peers_up(std::vector<NodeId> peers);

  // Pins the readiness to `starting` or `outside`. std::nullopt lifts that, and the node starts as usual.
  void pin_readiness(std::optional<Readiness> readiness);

  // A member's clock showed `time` at some moment since `not_before`.
  void hear_clock(NodeId member, WallTime time, Instant not_before);

  // The same for a node of a linked cluster. It counts only where the members are too few to outvote one clock.
  void hear_linked_clock(NodeId node, WallTime time, Instant not_before);

  // Called once for each heartbeat, to follow the clocks and to end the wait for peers that do not answer.
  void beat();

 private:
  void publish();

  // Returns whether the view's time has changed.
  bool agree_on_time();
  void save_time_if_due();

  Loop& loop_;
  NodeRecords& records_;
  std::function<void(const ClusterView&)> publish_;
  ClusterView view_;
  MemberClocks clocks_;
  std::vector<NodeId> peers_up_;
  std::optional<Readiness> pinned_;
  std::uint32_t beats_waited_ = 0;
};

// How long a node that is starting listens for others before it goes on without them.
inline constexpr std::uint32_t kStartupWaitBeats = 3;

}  // namespace kindred
