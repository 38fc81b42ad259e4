#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>

#include "delivery/figures.h"
#include "delivery/rate_limits.h"

namespace kindred::delivery {

struct HeldBatch;

// Stands for an unfinished job, whose payload may be only on disk.
struct QueuedJob {
  std::shared_ptr<HeldBatch> batch;
  std::uint32_t place = 0;
  std::uint32_t attempts = 0;
};

// One destination's virtual queues, one for each source that has unfinished jobs. Those that may go take turns, so a
// job waits for one job of each other source, however long their queues are. Nothing is done for a queue that must
// wait until its time comes. Pure.
class Queues {
  struct Queue {
    std::list<QueuedJob> ready;
    RateLimiter limiter;
    std::uint64_t jobs = 0;  // Ready, executing or deferred.
    std::uint32_t executing = 0;
    bool listed = false;  // In `turns_` or `throttled_`.
  };
  using Entry = std::map<std::string, Queue>::iterator;

 public:
  // A job that is executing. It must be given back to finish() or defer().
  struct Turn {
    Entry queue;
    QueuedJob queued;

    [[nodiscard]] const std::string& source() const { return queue->first; }
  };

  void add(const std::string& source, QueuedJob queued, std::optional<Instant> due = {});

  std::optional<Turn> next(Instant now, const Policy& policy);

  // When next() may have a job again, though nothing else is called.
  [[nodiscard]] std::optional<Instant> next_change() const;

  void finish(const Turn& turn);

  // The job comes again at `due`, and the source's others wait until `hold`.
  void defer(Turn turn, Instant due, Instant hold = {});

  // Takes out each job that is not executing and for which `take` says so.
  void remove_if(const std::function<bool(const std::string& source, const QueuedJob&)>& take);

  [[nodiscard]] bool empty() const { return queues_.empty(); }
  [[nodiscard]] std::uint64_t jobs() const { return jobs_; }
  [[nodiscard]] std::uint64_t jobs_of(const std::string& source) const;
  [[nodiscard]] std::uint64_t executing() const { return executing_; }
  void describe(Figures& figures, std::size_t longest) const;

 private:
  void schedule(Entry queue);
  void release(Entry queue);
  void forget_job(Entry queue);
  void wake(Instant now);

  std::map<std::string, Queue> queues_;
  std::deque<Entry> turns_;
  std::multimap<Instant, Entry> throttled_;  // Empty queues too, or a source could exceed its rate.
  std::multimap<Instant, Turn> deferred_;
  std::uint64_t jobs_ = 0;
  std::uint64_t executing_ = 0;
  std::uint64_t sources_ = 0;  // That have jobs.
};

}  // namespace kindred::delivery
