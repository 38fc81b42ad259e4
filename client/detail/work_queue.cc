#include "client/detail/work_queue.h"

namespace kindred::client {

bool WorkQueue::push(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (finishing_ || tasks_.size() >= max_queued_) return false;
  tasks_.push_back(std::move(task));
  if (threads_.empty() || (tasks_.size() > idle_ && threads_.size() < max_threads_)) {
    threads_.emplace_back([this] { work(); });
  }
  changed_.notify_one();
  return true;
}

void WorkQueue::finish() {
  std::unique_lock lock(mutex_);
  finishing_ = true;
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void WorkQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    ++idle_;
    changed_.wait(lock, [this] { return finishing_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;  // What it captured may push another task as it is destroyed.
    lock.lock();
  }
}

}  // namespace kindred::client
