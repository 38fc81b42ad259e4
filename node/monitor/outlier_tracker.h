#pragma once

#include "node/monitor/ranking.h"
#include "node/store/sweeps.h"

namespace kindred {

class Replica;

// Knows the outliers of one shard's store. It hears of each write that the replica applies, and the scrub finds the
// rest: those from before the start, and those that merges made.
class OutlierTracker {
 public:
  OutlierTracker(ShardContext& shard, Store& store, Replica& replica);

  // One step of the scrub, whose objects are measured.
  Async<ScrubStep> scrub_and_measure(std::string position, std::uint64_t bytes);

  // Measures the known ones again first, since they may have shrunk or gone. However often it is asked, that reads
  // only so many bytes a second, and meanwhile it gives what it knows.
  Async<Outliers> report();

  // Told when a scrub may find something new: a bucket that is given a document_kind may hold other values.
  void on_scrub_wanted(Task listener) { on_scrub_wanted_ = std::move(listener); }

 private:
  ShardContext& shard_;
  Store& store_;
  Task on_scrub_wanted_;
  std::string document_kinds_;
  Outliers known_;
  Outliers recent_;       // Kept apart, so that a check under way does not overwrite it.
  Instant next_check_{};  // Instant::max() while one is under way.
};

}  // namespace kindred
