#pragma once

#include <atomic>

#include "node/runtime/files.h"

namespace kindred {

// Spreads an index's flushes and compactions over time. At full speed each takes a whole core for seconds, on every
// owner at once, and requests queue meanwhile. So they rest between steps, and the less, the further they are behind.
// Thread-safe.
class Pace {
 public:
  explicit Pace(Files& threads) : threads_(threads) {}

  // There is no resting unless the index has been used since the last rest.
  void note_use() { used_.store(true, std::memory_order_relaxed); }

  // 0 while the flush has plenty of time, and 1 or more when something is about to wait for it.
  void set_flush_urgency(double urgency) { flush_urgency_.store(urgency, std::memory_order_relaxed); }

  // Call this before each flush ends, which gives compaction more to do.
  void note_flush(bool compaction_is_due) { flushes_behind_ = compaction_is_due ? flushes_behind_ + 1 : 0; }

  // Somebody waits for the work between these two, so there is no resting. They may nest.
  void hurry() { ++waiting_; }
  void relax() { --waiting_; }

  // Call this after each small step of the work.
  void rest();

 private:
  Files& threads_;
  std::atomic<bool> used_ = false;
  std::atomic<int> waiting_ = 0;
  std::atomic<double> flush_urgency_ = 0;
  std::atomic<unsigned> flushes_behind_ = 0;
};

}  // namespace kindred
