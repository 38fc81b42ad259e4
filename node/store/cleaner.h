#pragma once

#include "node/runtime/periodic_job.h"
#include "node/store/store.h"

namespace kindred {

// Wins back the space of overwritten values: it moves the live entries out of the log's emptiest files, which then go.
// It also gives an entry to each object that has none, as those of a store of format 1 have.
class Cleaner {
 public:
  Cleaner(ShardContext& shard, Store& store);

  // Ends once the file that is being cleaned is done. No other is begun until resume().
  Async<Ok> pause();
  void resume() { paused_ = false; }

 private:
  [[nodiscard]] std::uint64_t allowed_garbage(bool idle) const;
  [[nodiscard]] double share_of_time();
  Async<Ok> clean();
  Async<Ok> log_objects();

  ShardContext& shard_;
  Store& store_;
  bool paused_ = false;
  std::uint64_t reads_seen_ = 0;
  Instant unread_from_{};
  PeriodicJob cleaning_;
  PeriodicJob logging_;
};

}  // namespace kindred
