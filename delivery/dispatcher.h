#pragma once

#include "delivery/backlog.h"
#include "delivery/courier.h"

namespace kindred::delivery {

// Sends a destination's queued jobs within its limits, records what becomes of each, and archives those that are too
// old. Attempts that are under way keep it alive.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  Dispatcher(JobStore store, Courier& courier, BatchCache& cache);

  // Must be called before any other function, and again after each change of the definition or mode.
  void configure(Destination destination, Mode mode);

  // Begins no more attempts. What becomes of those under way is still written, unless the destination is `removed`.
  void retire(bool removed);

  // `history` is null for a batch that has just been written.
  void enqueue(BatchId id, const BatchPtr& batch, VectorClock clock, const History* history);

  [[nodiscard]] bool retired() const { return retired_; }
  [[nodiscard]] const JobStore& store() const { return store_; }
  [[nodiscard]] const Policy& policy() const { return destination_.policy; }
  [[nodiscard]] const Backlog& backlog() const { return *backlog_; }
  [[nodiscard]] const Queues& queues() const { return queues_; }
  [[nodiscard]] Figures figures(std::size_t longest_queues);

 private:
  void dispatch();
  void dispatch_at(Instant time);
  void attempt(Queues::Turn turn, const Result<BatchPtr>& batch);
  void record_answer(Queues::Turn turn, const Result<Answer>& answer);
  void retry_later(Queues::Turn turn, Event event, std::optional<Duration> asked_for);
  void schedule_archiving();
  void archive_overdue();

  JobStore store_;
  Loop& loop_;
  Courier& courier_;
  Destination destination_;
  std::unique_ptr<Channel> channel_;
  bool paused_ = false;
  bool retired_ = false;

  std::shared_ptr<Backlog> backlog_;
  Queues queues_;
  RateLimiter limiter_;
  Ramp ramp_;
  bool dispatching_ = false;
  Instant alarm_ = Instant::max();
  bool archiving_scheduled_ = false;
  WallTime oldest_ = WallTime::max();  // No unfinished job is older.

  Counters counters_;
  std::string last_failure_;
};

}  // namespace kindred::delivery
