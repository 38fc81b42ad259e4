#pragma once

#include "node/repair/sender.h"
#include "node/replica/replica.h"
#include "node/runtime/periodic_job.h"

namespace kindred {

// Drops strays: copies of keys that this node does not own, because it stood in, or owned them before a move. A
// stray goes only when every owner has it, or what replaced it, fsynced.
class StrayCleaner {
 public:
  StrayCleaner(ShardContext& shard, Store& store, Replica& replica, Throttle& throttle);

  // Zero while a move has both an old and a new placement, since nothing is dropped then.
  [[nodiscard]] std::uint64_t strays(Arc arc) const;
  [[nodiscard]] std::uint64_t strays() const;

 private:
  [[nodiscard]] std::vector<NodeId> owners_up(Arc arc) const;
  Async<Ok> run();
  Async<Ok> release(Arc arc, std::vector<KeyVersion> strays);
  Async<Ok> hand_over(NodeId owner, Arc arc, std::vector<KeyVersion> versions);

  ShardContext& shard_;
  Store& store_;
  Replica& replica_;
  Throttle& throttle_;
  PeriodicJob job_;
};

}  // namespace kindred
