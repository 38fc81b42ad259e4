#include "node/db/compaction_gate.h"

#include <leveldb/env.h>

#include <utility>

namespace kindred {

void CompactionGate::close(std::function<bool()> is_over_limit) {
  const std::lock_guard lock(mutex_);
  is_over_limit_ = std::move(is_over_limit);
  --openings_;
}

void CompactionGate::schedule(void (*job)(void*), void* argument) {
  std::unique_lock lock(mutex_);
  job_ = [job, argument] { job(argument); };
  is_held_ = true;
  release(std::move(lock));
}

void CompactionGate::release(std::unique_lock<std::mutex> lock) {
  if (!std::exchange(is_held_, false)) return;
  lock.unlock();
  threads_.Schedule([](void* gate) { static_cast<CompactionGate*>(gate)->run_or_hold(); }, this);
}

// LevelDB holds its own lock when it calls schedule() and let_one_through(), so it is not asked under this one.
void CompactionGate::run_or_hold() {
  std::unique_lock lock(mutex_);
  bool is_over_limit = false;
  if (openings_ == 0 && !buffer_waits_) {
    lock.unlock();
    is_over_limit = is_over_limit_();
    lock.lock();
  }
  is_held_ = !std::exchange(buffer_waits_, false) && openings_ == 0 && !is_over_limit;
  if (is_held_) return;
  const std::function<void()> job = std::move(job_);
  lock.unlock();
  job();  // The gate may be gone once this has ended.
}

void CompactionGate::let_one_through() {
  std::unique_lock lock(mutex_);
  buffer_waits_ = true;
  release(std::move(lock));
}

void CompactionGate::open() {
  std::unique_lock lock(mutex_);
  ++openings_;
  release(std::move(lock));
}

void CompactionGate::close_again() {
  const std::lock_guard lock(mutex_);
  --openings_;
}

}  // namespace kindred
