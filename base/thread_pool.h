#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace kindred {

// A thread of low urgency gives way to the others.
enum class Urgency { usual, low };

// Gives the calling thread the name that tools show for it, and its urgency.
void label_thread(const std::string& name, Urgency urgency);

// Runs tasks in order on a thread that starts with the first of them.
class Worker {
 public:
  using Task = std::function<void()>;

  explicit Worker(std::string thread_name, Urgency urgency = Urgency::usual)
      : name_(std::move(thread_name)), urgency_(urgency) {}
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
  Urgency urgency_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace kindred
