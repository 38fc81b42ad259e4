#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kindred::client {

// Runs tasks on threads that it starts only when there is work for them. Thread-safe.
class WorkQueue {
 public:
  WorkQueue(std::size_t max_threads, std::size_t max_queued) : max_threads_(max_threads), max_queued_(max_queued) {}
  ~WorkQueue() { finish(); }

  // False, dropping the task, if the queue is full or finishing.
  bool push(std::function<void()> task);

  // Returns once every task that was taken has run.
  void finish();

 private:
  void work();

  const std::size_t max_threads_;
  const std::size_t max_queued_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool finishing_ = false;
};

}  // namespace kindred::client
