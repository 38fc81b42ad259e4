#pragma once

#include <functional>
#include <vector>

#include "node/db/layers.h"
#include "node/runtime/loop.h"

namespace kindred {

// Runs a database's scans off the loop, in rounds. The layers are frozen for a round, so a scan needs no lock and sees
// the rows of one moment.
class ScanQueue {
 public:
  struct Scan {
    std::function<Status(Cursor&)> walk;
    Callback<Ok> done;
  };

  struct Outcome {
    Status status = Ok{};
    bool index_is_damaged = false;
    std::optional<RowRange> slow_range;  // A range that deletion markers made slow.
  };

  // `finished` is told of each scan's end, and must call its `done` or add it again.
  using Finished = std::function<void(const Outcome&, Scan)>;
  ScanQueue(Offload offload, Finished finished) : offload_(std::move(offload)), finished_(std::move(finished)) {}

  void add(Scan scan) { waiting_.push_back(std::move(scan)); }
  [[nodiscard]] bool is_running() const { return running_ > 0; }

  // Starts the scans that wait, unless a round is under way.
  void start_round(Layers& layers, const std::shared_ptr<const LogFiles>& files);
  void fail_waiting(const Error& error);

 private:
  Offload offload_;
  Finished finished_;
  std::vector<Scan> waiting_;
  std::size_t running_ = 0;
};

}  // namespace kindred
