#pragma once

#include "delivery/dispatcher.h"

namespace kindred::delivery {

// Scans the store for jobs that earlier drivers took, and gives them to the dispatcher. Finished batches have been
// deleted, so only unfinished ones are listed.
class Recovery : public std::enable_shared_from_this<Recovery> {
 public:
  explicit Recovery(std::shared_ptr<Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}

  // Scans soon, and then ever more rarely: a copy that a stand-in took may be slow to show.
  void scan_soon();

  void describe(Figures& figures) const;

 private:
  void scan_after(Duration delay);
  Async<Ok> scan();
  Async<Ok> adopt(BatchId id, Status& outcome);

  std::shared_ptr<Dispatcher> dispatcher_;
  const JobStore& store_ = dispatcher_->store();
  std::uint64_t timer_ = 0;  // Only the timer that was set last counts.
  Duration pause_{};
  bool wanted_ = false;
  bool scanning_ = false;
  bool has_succeeded_ = false;
  std::string problem_;
};

}  // namespace kindred::delivery
