#pragma once

#include <functional>
#include <mutex>

namespace leveldb {
class Env;
}

namespace kindred {

// Keeps LevelDB from compacting merely because lookups have passed through several of its files. With Bloom filters
// that costs a lookup little, while under steady reads those compactions rewrite the whole index after every flush.
// LevelDB has no setting for them, so its background job is held back until it has other work. Thread-safe.
class CompactionGate {
 public:
  explicit CompactionGate(leveldb::Env& threads) : threads_(threads) {}

  // Until this is called, nothing is held back. `is_over_limit` says whether a level is too large.
  void close(std::function<bool()> is_over_limit);

  // As Env::Schedule(). LevelDB has at most one job at a time.
  void schedule(void (*job)(void*), void* argument);

  // A write buffer is about to be handed to the job.
  void let_one_through();

  // Nothing is held back between these two, which may nest.
  void open();
  void close_again();

 private:
  void run_or_hold();
  void release(std::unique_lock<std::mutex> lock);

  leveldb::Env& threads_;
  std::mutex mutex_;
  std::function<bool()> is_over_limit_;
  std::function<void()> job_;
  bool is_held_ = false;
  bool buffer_waits_ = false;
  int openings_ = 1;
};

}  // namespace kindred
