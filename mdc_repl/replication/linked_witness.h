#pragma once

#include "mdc_repl/replication/inquiry.h"
#include "node/repair/remote_settlement.h"

namespace kindred::replication {

// Speaks to a shard's Reaper for all the clusters that this one is linked with, directly or through others.
//
// A tombstone is settled by the cluster that it flows from, which removes it wherever it flows to. So a backup settles
// only keys of which its source holds nothing: its own, and those whose removal it missed. While any of the clusters
// does not answer, only the tombstones of buckets that are not replicated go.
//
// For clusters that are linked later, it keeps the records of removal_records.h.
class LinkedWitness final : public RemoteSettlement {
 public:
  LinkedWitness(Border& border, Store& store) : border_(border), store_(store) {}

  void confirm(TombstoneBatch& batch, Callback<Ok> done) override;
  void report_strays(TombstoneBatch& batch, Callback<Ok> done) override;
  void release(TombstoneBatch& batch, Callback<Ok> done) override;

 private:
  [[nodiscard]] bool concerns(const TombstoneBatch& batch, std::size_t index);
  [[nodiscard]] bool has_case(TombstoneBatch& batch);
  [[nodiscard]] Inquiry inquiry(InquiryStep step) const;
  [[nodiscard]] Callback<Ok> doubting_on_failure(TombstoneBatch& batch, Callback<Ok> done);
  void examine_elsewhere(TombstoneBatch& batch, Callback<Ok> done);
  void record(TombstoneBatch& batch, const Callback<Ok>& done);
  void remove_elsewhere(TombstoneBatch& batch, Callback<Ok> done);
  void ask_by_page(TombstoneBatch& batch, InquiryStep step, Callback<Ok> done);

  Border& border_;
  Store& store_;
  Duration message_age_{};  // The longest that any node elsewhere has said it accepts.

  // The round under way.
  Survey survey_;
  std::vector<bool> submitted_;  // The keys that the other clusters have been asked about from its start.
};

}  // namespace kindred::replication
