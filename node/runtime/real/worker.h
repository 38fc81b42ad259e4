#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "node/runtime/loop.h"

namespace kindred {

// Runs tasks in order on a thread that starts with the first of them.
class Worker {
 public:
  explicit Worker(std::string thread_name) : name_(std::move(thread_name)) {}
  ~Worker() { stop(); }

  // Does nothing once stopped.
  void add(Task task);

  // Waits for the task in hand, and starts no other.
  void stop();

  // Only after stop().
  void drop_tasks() { tasks_.clear(); }

 private:
  void run();

  std::string name_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace kindred
