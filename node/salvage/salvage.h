#pragma once

#include "node/repair/arc_transfer.h"
#include "node/salvage/salvage_status.h"
#include "node/salvage/store_salvage.h"

namespace kindred {

// Brings back what a shard's set-aside stores hold. It looks for them once, since a store is set aside only at a start.
//
// 1. Each is read into this node's stores or its quarantine. Until then the shard's arcs do not count as refilled.
// 2. This node sends the other owners what they lack of those arcs.
// 3. Every member fsyncs, and learns which arcs have come back whole.
// 4. The folders are removed.
//
// No tombstone is removed meanwhile, so what was judged safe to merge stays so.
class Salvage {
 public:
  Salvage(SalvageContext context, ArcTransfer& arc_transfer);

  [[nodiscard]] bool is_pending() const { return status().stores > 0; }
  [[nodiscard]] SalvageStatus status() const;

 private:
  void note_membership();
  void hold_refill_while_reading();
  Async<Ok> run();
  Async<Ok> forget_moved_stores();
  Async<Ok> read_stores();
  Async<Ok> finish_stores();
  Async<Ok> share(ArcSet arcs);

  SalvageContext context_;
  ShardContext& shard_;
  Store& store_;
  ArcTransfer& arc_transfer_;
  std::map<std::string, StoreSalvage> stores_;  // By name. Only run() removes any.
  std::uint64_t shared_in_ = 0;                 // The configuration version in which step 2 was done, if it was.
  std::optional<Error> failure_;                // Of the last run.
  PeriodicJob job_;
};

}  // namespace kindred
