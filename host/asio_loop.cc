#include "host/asio_loop.h"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

namespace kindred {
namespace {

// How long tasks that post further tasks may keep the loop from looking at its sockets. Each look is a system call.
constexpr Duration kReadySlice = std::chrono::microseconds(200);

thread_local const AsioLoop* this_threads_loop = nullptr;

std::mt19937_64 seeded_generator() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

AsioLoop::AsioLoop(std::size_t shard) : shard_(shard), random_(seeded_generator()), lanes_(*this, shard) {}

Instant AsioLoop::now() const { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

WallTime AsioLoop::wall_time() const {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

void AsioLoop::post(Task task) {
  if (this_threads_loop == this) {
    ready_.push_back(std::move(task));
    schedule_ready();
  } else if (!dropping_) {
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
  if (dropping_) return;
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
  const Instant due = now();
  stalls.note(kWaitingForLoop, std::min(armed_for_, due), due);
  armed_for_ = Instant::min();  // The timers that these tasks set are armed once, below.
  while (!timers_.empty() && timers_.begin()->first < due) timers_.extract(timers_.begin()).mapped()();
  armed_for_ = Instant::max();
  arm_timer();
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
  io_.stop();
  if (thread_.joinable()) thread_.join();
  lanes_.stop();
}

void AsioLoop::drop_tasks() {
  lanes_.drop_tasks();
  ready_.clear();
  last_.clear();
  timers_.clear();
  io_.shutdown();
}

}  // namespace kindred
