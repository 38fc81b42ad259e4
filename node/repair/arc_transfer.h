#pragma once

#include <map>
#include <set>

#include "node/repair/possible_loss.h"
#include "node/repair/sender.h"
#include "node/repair/transfer_status.h"
#include "node/runtime/periodic_job.h"

namespace kindred {

// Brings in the arcs that a shard gains in a move, and refills those of a store that began empty or lost writes.
// It has each arc sent by every member that held it, since a write may be on only some of them; all but the first
// cost only digests. The arcs that are done are in the store, so either side can restart.
//
// Sources that are refilling themselves do not add up to a whole arc. One that no source had whole is possibly lost.
class ArcTransfer {
 public:
  ArcTransfer(ShardContext& shard, Store& store, Throttle& throttle);

  [[nodiscard]] bool has_moved_in() const;
  [[nodiscard]] TransferStatus status() const;

  // While held, arcs are pulled but none counts as refilled, because salvage has yet to bring back the shard's own.
  void hold_refill(bool held);

 private:
  // What has been received of an arc.
  struct Pulled {
    std::set<NodeId> sources;
    std::set<std::uint32_t> whole;  // The values of n_val for which one of them had every key.
  };

  [[nodiscard]] bool is_gaining(Arc arc) const;
  [[nodiscard]] std::vector<Arc> arcs_left() const;
  [[nodiscard]] std::vector<NodeId> sources_left(Arc arc) const;
  void start_over();
  Async<Ok> run();
  Async<Ok> fill(Arc arc);
  Async<Ok> pull(Arc arc, NodeId source);
  void finish(Arc arc);
  Async<Ok> recover_from_peers();
  void recover(const RecoverArcs& request, const Callback<Ok>& reply);
  void note_admission();

  ShardContext& shard_;
  Store& store_;
  Throttle& throttle_;
  std::uint64_t attempt_ = 0;  // Rises when what has been pulled so far no longer counts.
  std::map<Arc, Pulled> pulled_;
  bool held_ = false;
  std::optional<Instant> began_;
  std::uint64_t arcs_done_ = 0;
  std::uint64_t bytes_ = 0;
  PeriodicJob job_;
};

}  // namespace kindred
