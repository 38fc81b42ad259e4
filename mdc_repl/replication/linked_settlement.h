#pragma once

#include "mdc_repl/replication/settlement_request.h"
#include "node/repair/remote_settlement.h"

namespace kindred::replication {

// Takes the steps of a shard's Reaper in all the clusters that this one is linked with, directly or through others.
//
// A tombstone is settled by the cluster that it flows from, which removes it wherever it flows to. So a backup settles
// only keys of which its source holds nothing: its own, and those whose removal it missed. While any of the clusters
// does not answer, only the tombstones of buckets that are not replicated go.
//
// For clusters that are linked later, it keeps the records of removal_records.h.
class LinkedSettlement final : public RemoteSettlement {
 public:
  LinkedSettlement(LinkedClusters& clusters, Store& store) : clusters_(clusters), store_(store) {}

  void confirm(TombstoneBatch& batch, Callback<Ok> done) override;
  void report_strays(TombstoneBatch& batch, Callback<Ok> done) override;
  void release(TombstoneBatch& batch, Callback<Ok> done) override;

 private:
  [[nodiscard]] bool is_replicated_candidate(const TombstoneBatch& batch, std::size_t index);
  [[nodiscard]] bool keep_submitted(TombstoneBatch& batch);
  [[nodiscard]] SettlementRequest request_for(SettlementStep step) const;
  Async<Ok> or_defer(TombstoneBatch& batch, Async<Ok> step);
  Async<Ok> begin_round(TombstoneBatch& batch);
  Async<Ok> examine(TombstoneBatch& batch);
  Async<Ok> check_strays(TombstoneBatch& batch);
  Async<Ok> record_and_remove(TombstoneBatch& batch);
  Async<Ok> remove(TombstoneBatch& batch);
  Async<Ok> ask_by_page(TombstoneBatch& batch, SettlementStep step);
  Async<Ok> ask_about_page(TombstoneBatch& batch, SettlementStep step, std::size_t page);

  LinkedClusters& clusters_;
  Store& store_;
  Duration message_age_{};  // The longest that any node elsewhere has said it accepts.

  // The round under way.
  Topology topology_;
  std::vector<bool> submitted_;  // The keys that the other clusters have been asked about from its start.
};

}  // namespace kindred::replication
