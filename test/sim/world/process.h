#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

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

// The host of one run of a node.
class Process final : public Host, private Transport, private Log {
 public:
  Process(Hardware& hardware, std::string name, std::string address, Task restart);
  ~Process() override;

  Loop& loop(std::size_t shard) override;
  Transport& transport() override { return *this; }
  Log& log() override { return *this; }
  leveldb::Env& files() override { return *files_; }
  [[nodiscard]] std::uint64_t free_disk_bytes() override { return hardware_.disk.free_bytes(); }
  void restart() override;

  // Drops every task that waits, and takes no more frames.
  void stop();

  [[nodiscard]] Owner owner() const { return owner_; }

 private:
  class SeededLoop;

  void send(const PeerEndpoint& to, std::string frame, bool urgent) override;
  [[nodiscard]] std::string obstacle(const std::string& /*address*/) const override { return ""; }
  void disconnect(const std::string& /*address*/) override {}
  void on_frame(Receiver receive) override;
  void write(LogLevel level, std::string_view line) override;

  Hardware& hardware_;
  std::string name_;
  std::string address_;
  Task restart_;
  Owner owner_;
  Instant origin_;  // What its steady clock showed when the world began.
  bool stopped_ = false;
  std::unique_ptr<leveldb::Env> files_;
  std::vector<std::unique_ptr<Loop>> loops_;
  Receiver receive_;
};

}  // namespace kindred::sim
