#pragma once

#include <deque>
#include <set>

#include "mdc_repl/replication/cluster_destination.h"
#include "node/runtime/periodic_job.h"

namespace kindred::replication {

// Sends a destination what a shard's outbox owes it. New writes go from a short queue in memory, so a healthy link
// never scans the outbox. Whatever that queue misses is left to passes over the outbox, which run beside it.
class Stream {
 public:
  Stream(ShardContext& shard, Store& store, Outbox& outbox, ClusterDestination& destination);

  // Call this in the same task as the write.
  void owe(const ObjectKey& key);

  // To be called when the link has opened or has been removed.
  void wake();

  // Answers once all that is owed now has arrived, or been refused.
  void flush(Callback<Ok> done);

  [[nodiscard]] Duration lag() const;

 private:
  struct Queued {
    OwedKey owed;
    WallTime since;
  };

  void schedule_push();
  void push_queued();
  void leave_to_catch_up(WallTime since);
  void find_backlog();
  Async<Ok> catch_up();
  Async<Ok> drain(const std::string& name);

  ShardContext& shard_;
  Store& store_;
  Outbox& outbox_;
  ClusterDestination& destination_;

  std::deque<Queued> queue_;
  std::size_t queued_bytes_ = 0;
  bool push_scheduled_ = false;
  std::multiset<WallTime> pushes_;  // When the first write of each push under way was made.

  // The oldest write that is left to the pass under way, and the oldest that it may miss.
  std::optional<WallTime> in_this_pass_;
  std::optional<WallTime> for_next_pass_;
  bool deferred_ = false;  // Since that pass began.
  PeriodicJob catching_up_;
  PeriodicJob retrying_refused_;
};

}  // namespace kindred::replication
