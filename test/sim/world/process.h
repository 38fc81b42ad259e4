#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "node/runtime/files.h"
#include "node/runtime/host.h"
#include "node/runtime/transport.h"
#include "test/sim/world/disk.h"
#include "test/sim/world/network.h"
#include "test/sim/world/scheduler.h"

namespace kindred::sim {

// What a process finds on its machine, and what outlives it.
struct Hardware {
  static constexpr Duration kUsualLaneDelay{2000};

  Scheduler& scheduler;
  Network& network;
  Disk disk;
  Duration clock_error{};                 // How far the wall clock is ahead.
  bool clock_was_set = false;             // A fault has made it wrong, at any time in this run.
  Duration lane_delay = kUsualLaneDelay;  // The most that a piece of blocking work takes.
};

// The host of one run of a node. A task of a loop that waits for the disk fails the run.
class Process final : public Host, private Log {
 public:
  Process(Hardware& hardware, std::string name, std::string address, std::size_t loops, Task restart);
  ~Process() override;

  Loop& loop(std::size_t shard) override;
  Transport& transport(std::size_t loop) override;
  Log& log() override { return *this; }
  Files& files() override { return *files_; }
  [[nodiscard]] std::uint64_t free_disk_bytes() override { return hardware_.disk.free_bytes(); }
  void restart() override;

  // Drops every task that waits, and takes no more frames.
  void stop();

  [[nodiscard]] Owner owner() const { return owner_; }

 private:
  class SeededLoop;
  class LoopTransport;

  void check_may_wait(std::string_view action, const std::string& file);

  void write(LogLevel level, std::string_view line) override;

  Hardware& hardware_;
  std::string name_;
  std::string address_;
  Task restart_;
  Owner owner_;
  Instant origin_;  // What its steady clock showed when the world began.
  bool stopped_ = false;
  bool on_lane_ = false;  // The running event is blocking work, and no task of a loop.
  std::unique_ptr<Files> files_;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::vector<std::unique_ptr<LoopTransport>> transports_;
};

}  // namespace kindred::sim
