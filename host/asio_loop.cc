#include "host/asio_loop.h"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

namespace kindred {
namespace {

// How long tasks that post further tasks may keep the loop from looking at its sockets. Each look is a system call.
constexpr Duration kReadySlice = std::chrono::microseconds(200);

// A disk gives more when it is asked for many blocks at once.
constexpr std::size_t kReadsAtOnce = 16;

// So that a short computation need not wait for a long one to end.
constexpr std::size_t kComputationsAtOnce = 4;

thread_local const AsioLoop* this_threads_loop = nullptr;

std::mt19937_64 seeded_generator() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

AsioLoop::AsioLoop(std::size_t shard)
    : shard_(shard),
      random_(seeded_generator()),
      lanes_{ThreadPool("commit-" + std::to_string(shard)),
             ThreadPool("sync-" + std::to_string(shard)),
             ThreadPool("scan-" + std::to_string(shard)),
             ThreadPool("flush-" + std::to_string(shard), Urgency::low),
             ThreadPool("compaction-" + std::to_string(shard), Urgency::low),
             ThreadPool("read-" + std::to_string(shard), kReadsAtOnce),
             ThreadPool("allocation-" + std::to_string(shard)),
             ThreadPool("cleaning-" + std::to_string(shard)),
             ThreadPool("salvage-" + std::to_string(shard)),
             ThreadPool("compute-" + std::to_string(shard), Urgency::low, kComputationsAtOnce)} {}

Instant AsioLoop::now() const { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

WallTime AsioLoop::wall_time() const {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

void AsioLoop::post(Task task) {
  if (this_threads_loop == this) {
    ready_.push_back(std::move(task));
    schedule_ready();
  } else if (!stopped_) {
    boost::asio::post(io_, std::move(task));
  }
}

void AsioLoop::post_last(Task task) {
  if (this_threads_loop != this) return post(std::move(task));
  last_.push_back(std::move(task));
  schedule_ready();
}

void AsioLoop::schedule_ready() {
  if (!std::exchange(ready_scheduled_, true)) boost::asio::post(io_, [this] { run_ready(); });
}

void AsioLoop::run_ready() {
  const Instant deadline = now() + kReadySlice;
  const auto run = [this](std::vector<Task>& tasks) {
    running_.swap(tasks);
    for (Task& task : running_) std::exchange(task, nullptr)();
    running_.clear();
  };
  do {
    run(ready_);
  } while (!ready_.empty() && now() < deadline);
  run(last_);
  ready_scheduled_ = false;
  if (!ready_.empty() || !last_.empty()) schedule_ready();
}

void AsioLoop::after(Duration delay, Task task) {
  if (this_threads_loop != this && stopped_) return;
  timers_.emplace(now() + delay, std::move(task));
  arm_timer();
}

void AsioLoop::arm_timer() {
  if (timers_.empty() || timers_.begin()->first >= armed_for_) return;
  armed_for_ = timers_.begin()->first;
  timer_.expires_at(armed_for_);
  timer_.async_wait([this](boost::system::error_code cancelled) {
    if (!cancelled) run_due();
  });
}

void AsioLoop::run_due() {
  armed_for_ = Instant::min();  // The timers that these tasks set are armed once, below.
  const Instant due = now();
  while (!timers_.empty() && timers_.begin()->first < due) timers_.extract(timers_.begin()).mapped()();
  armed_for_ = Instant::max();
  arm_timer();
}

void AsioLoop::offload(Lane lane, Task work, Task done) {
  lanes_.at(static_cast<std::size_t>(lane)).add([this, work = std::move(work), done = std::move(done)]() mutable {
    work();
    // `work` goes back too, so that what it captured is destroyed on the loop.
    boost::asio::post(io_, [work = std::move(work), done = std::move(done)] { done(); });
  });
}

void AsioLoop::start() {
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), ("shard-" + std::to_string(shard_)).c_str());
    this_threads_loop = this;
    const auto keep_running = boost::asio::make_work_guard(io_);
    io_.run();
  });
}

void AsioLoop::stop() {
  stopped_ = true;
  io_.stop();
  if (thread_.joinable()) thread_.join();
  for (ThreadPool& lane : lanes_) lane.stop();
}

void AsioLoop::drop_tasks() {
  for (ThreadPool& lane : lanes_) lane.drop_tasks();
  ready_.clear();
  last_.clear();
  timers_.clear();
  io_.shutdown();
}

}  // namespace kindred
