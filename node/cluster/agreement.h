#pragma once

#include <deque>

#include "node/cluster/cluster_state.h"
#include "node/runtime/async.h"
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
  void propose(Proposal proposal, Callback<Ok> done);

 private:
  struct Attempt {
    Proposal proposal;
    Callback<Ok> done;
    std::uint64_t id = 0;
    std::uint32_t rounds = 0;
    bool offered = false;  // Some member may have accepted it.
  };
  struct Poll {
    std::vector<NodeId> in_favour;
    Votes latest;  // Of those who have accepted a value, the one with the highest ballot.
    bool outbid = false;
  };

  void start_next();
  void run_round(const Callback<Next>& next);
  void offer(const Ballot& ballot, ClusterConfig value, const Poll& promises, const Callback<Next>& next);
  void poll(const Ballot& ballot, std::optional<ClusterConfig> value, std::function<void(const Poll&)> done);
  [[nodiscard]] bool is_quorum(const Poll& poll) const;
  void retry_or_fail(const Poll& poll, const Callback<Next>& next);

  ShardContext& shard_;
  NodeRecords& records_;
  ClusterState& state_;
  std::deque<Attempt> attempts_;               // The first is under way.
  std::shared_ptr<const ClusterConfig> base_;  // What its present round builds on.
  std::uint64_t highest_round_ = 0;
};

}  // namespace kindred
