#pragma once

#include "node/peer/envelope.h"
#include "node/repair/sender.h"
#include "node/runtime/periodic_job.h"

namespace kindred {

// Asks a shard to compare with every other owner that is up, and answers when it has.
struct CompareNow {
  static constexpr MessageKind kKind{22};
  using Reply = Sent;
};

// Anti-entropy. A shard sends each other owner one digest for each arc that they share, and where they differ it
// pushes what that owner lacks. What it lacks itself comes in the other's turn.
class Comparison {
 public:
  Comparison(ShardContext& shard, Store& store, Throttle& throttle);

 private:
  [[nodiscard]] Summary shared_with(Seat peer, Arc arc) const;
  Async<Ok> compare_with_all();
  Async<Ok> compare_with(Target peer);
  Async<std::vector<Arc>> find_differing(Target peer, Seat seat, const std::vector<Arc>& arcs);
  Async<Ok> reconcile(NodeId peer, Seat seat, Arc arc);

  ShardContext& shard_;
  Store& store_;
  Throttle& throttle_;
  Sent this_round_;
  PeriodicJob job_;
};

}  // namespace kindred
