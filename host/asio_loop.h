#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include "host/lanes.h"

namespace kindred {

// A thread that runs one io_context.
class AsioLoop final : public Loop {
 public:
  explicit AsioLoop(std::size_t shard);

  [[nodiscard]] Instant now() const override;
  [[nodiscard]] WallTime wall_time() const override;
  [[nodiscard]] std::uint64_t random() override { return random_(); }
  void post(Task task) override;
  void post_last(Task task) override;
  void after(Duration delay, Task task) override;
  void offload(Lane lane, Task work, Task done) override { lanes_.offload(lane, std::move(work), std::move(done)); }

  boost::asio::io_context& io_context() { return io_; }

  void start();

  // Returns when the loop and its lanes have finished the task in hand. They take no other.
  void stop();

  // From now on it drops the tasks that it is given. Every loop and lane of the node must have stopped.
  void refuse_tasks() { dropping_ = true; }

  // Destroys all that waits to run, Asio's handlers included. Every loop of the node must refuse tasks by then.
  void drop_tasks();

 private:
  struct IoContext : boost::asio::io_context {
    using io_context::io_context;
    using io_context::shutdown;
  };

  void schedule_ready();
  void run_ready();
  void arm_timer();
  void run_due();

  std::size_t shard_;
  IoContext io_{1};
  std::mt19937_64 random_;
  std::atomic<bool> dropping_ = false;

  // Tasks that the loop gave itself. They need no lock, and a whole batch costs Asio one handler.
  std::vector<Task> ready_;
  std::vector<Task> last_;
  std::vector<Task> running_;
  bool ready_scheduled_ = false;

  // One system timer serves them all, and is set again only when the earliest deadline changes.
  std::multimap<Instant, Task> timers_;
  boost::asio::steady_timer timer_{io_};
  Instant armed_for_ = Instant::max();

  Lanes lanes_;
  std::thread thread_;
};

}  // namespace kindred
