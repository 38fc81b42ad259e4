#pragma once

#include "node/monitor/ranking.h"
#include "node/storage/store.h"

namespace kindred {

class Replica;

// Knows the outliers of one shard's store. It hears of each write that the replica applies, and the scrub finds the
// rest: those from before the start, and those that merges made.
class Census {
 public:
  Census(ShardContext& shard, Store& store, Replica& replica);

  // Offers the row under the cursor to `found`, if it is a live object.
  static void examine(const Cursor& cursor, const ClusterView& view, Outliers& found);
  void add(const Outliers& found) { news_.merge(found); }

  // Measures the known ones again first, since they may have shrunk or gone. However often it is asked, that reads
  // only so many bytes a second, and meanwhile it gives what it knows.
  void report(const std::function<void(const Outliers&)>& done);

 private:
  ShardContext& shard_;
  Store& store_;
  Outliers known_;
  Outliers news_;  // Kept apart, so that a check under way does not overwrite it.
  bool checking_ = false;
  Instant next_check_{};
};

}  // namespace kindred
