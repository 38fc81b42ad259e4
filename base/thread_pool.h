#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/result.h"

namespace kindred {

// A thread of low urgency gives way to the others.
enum class Urgency { usual, low };

// Gives the calling thread the name that tools show for it, and its urgency.
void label_thread(const std::string& name, Urgency urgency);

// Starts tasks in order, on threads that it makes only when there is work for them. Thread-safe.
class ThreadPool {
 public:
  using Task = std::function<void()>;

  explicit ThreadPool(std::string thread_name, std::size_t max_threads = 1, std::size_t max_queued = SIZE_MAX)
      : name_(std::move(thread_name)), max_threads_(max_threads), max_queued_(max_queued) {}
  ThreadPool(std::string thread_name, Urgency urgency, std::size_t max_threads = 1)
      : name_(std::move(thread_name)), urgency_(urgency), max_threads_(max_threads) {}
  ~ThreadPool() { stop(); }

  // False, dropping the task, if the queue is full or finish() or stop() has been called.
  bool add(Task task);

  // Returns once every task that was added has run.
  void finish() { close(State::finishing); }

  // Waits for the tasks that are running, and starts no other.
  void stop() { close(State::stopped); }

  // Destroys the tasks that never started. Only after stop().
  void drop_tasks() { tasks_.clear(); }

 private:
  enum class State { open, finishing, stopped };

  void close(State state);
  void work();

  const std::string name_;
  const Urgency urgency_ = Urgency::usual;
  const std::size_t max_threads_ = 1;
  const std::size_t max_queued_ = SIZE_MAX;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  State state_ = State::open;
};

// Calls `task` with each number below `count`, on up to `threads` threads, and waits for them. After a failure it
// starts no further task, and returns the first failure.
Status parallel_for(std::size_t count, std::size_t threads, const std::function<Status(std::size_t)>& task);

}  // namespace kindred
