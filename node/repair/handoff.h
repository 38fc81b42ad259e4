#pragma once

#include <map>

#include "node/repair/sender.h"
#include "node/runtime/periodic_job.h"

namespace kindred {

// Hinted handoff: sends each member what the outbox owes it, whenever it is up. Each has its own pass and its own
// back-off, so a slow one delays no other.
class Handoff {
 public:
  Handoff(ShardContext& shard, Store& store, Outbox& outbox, Throttle& throttle);

  [[nodiscard]] std::uint64_t hints() const;

 private:
  struct Turn {
    Instant next{};  // Instant::max() while a pass is under way.
    Duration back_off{};
  };

  void start_passes();
  void start_pass(const std::string& destination, NodeId member);

  ShardContext& shard_;
  Store& store_;
  Outbox& outbox_;
  Throttle& throttle_;
  std::map<NodeId, Turn> turns_;
  PeriodicJob job_;
};

}  // namespace kindred
