#pragma once

#include <deque>

#include "node/cluster/cluster_state.h"
#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"

namespace kindred {

struct Proposal {
  // Makes the next configuration from the present one, whose version it leaves alone. It is called again if another
  // change gets in first, and may then refuse.
  std::function<Result<ClusterConfig>(const ClusterConfig&)> change;

  // Members that have lost their disks. If all the others agree, they need not be a majority.
  std::vector<NodeId> wiped;

  // Without a majority, go ahead with whoever answers.
  bool force = false;
};

// Lets the members agree on each configuration, by one round of Paxos for each version. Reads and writes never wait
// for it.
class Agreement {
 public:
  Agreement(ShardContext& shard, NodeRecords& records, ClusterState& state);

  // Succeeds once the change has been chosen and this node has adopted it.
  Async<Ok> propose(Proposal proposal);

 private:
  struct Queued {
    Proposal proposal;
    Callback<Ok> done;
    std::uint64_t id = 0;  // Recorded in the configuration, which shows whether the proposal has been chosen.
  };

  void start_next();
  Async<Ok> run_rounds(const Proposal& proposal, std::uint64_t id);

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
  std::deque<Queued> queue_;  // The first is under way.
  std::uint64_t highest_round_ = 0;
};

}  // namespace kindred
