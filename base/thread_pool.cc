#include "base/thread_pool.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace kindred {

void label_thread(const std::string& name, Urgency urgency) {
  constexpr int kNiceness = 10;
  pthread_setname_np(pthread_self(), name.c_str());
  if (urgency == Urgency::usual) return;
  ::setpriority(PRIO_PROCESS, ::gettid(), ::getpriority(PRIO_PROCESS, ::getpid()) + kNiceness);
}

bool ThreadPool::add(Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (state_ != State::open || tasks_.size() >= max_queued_) return false;
    tasks_.push_back(std::move(task));
    if (threads_.empty() || (tasks_.size() > idle_ && threads_.size() < max_threads_)) {
      threads_.emplace_back([this] { work(); });
    }
  }
  changed_.notify_one();
  return true;
}

void ThreadPool::close(State state) {
  std::unique_lock lock(mutex_);
  state_ = state;
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void ThreadPool::work() {
  label_thread(name_, urgency_);
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    changed_.wait(lock, [this] { return state_ != State::open || !tasks_.empty(); });
    --idle_;
    if (state_ == State::stopped || tasks_.empty()) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();  // Destroyed while unlocked: a destructor of what it captured may add a task.
    lock.lock();
  }
}

Status parallel_for(std::size_t count, std::size_t threads, const std::function<Status(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  Status outcome = Ok{};
  ThreadPool pool("worker", threads);
  for (std::size_t thread = 0; thread < std::min(count, threads); ++thread) {
    pool.add([&] {
      for (std::size_t number = next++; number < count && !failed; number = next++) {
        if (Status done = task(number); !done && !failed.exchange(true)) outcome = std::move(done);
      }
    });
  }
  pool.finish();
  return outcome;
}

}  // namespace kindred
