#pragma once

#include "node/runtime/periodic_job.h"
#include "node/view/shard_context.h"

namespace kindred {

class Coordinator;
class Store;

// Reads each key that is lost in this shard's store from all of its owners, so that read repair brings the value back
// from a sound copy. It runs when damage is found, when a member comes up, and every repair interval.
class LostValueRepair {
 public:
  LostValueRepair(ShardContext& shard, Store& store, Coordinator& coordinator);

 private:
  Async<Ok> run();

  Store& store_;
  Coordinator& coordinator_;
  PeriodicJob job_;
};

}  // namespace kindred
