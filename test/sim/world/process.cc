#include "test/sim/world/process.h"

#include <algorithm>
#include <array>

#include "test/sim/world/disk_env.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

// A task waits up to this long for its turn, so that shards interleave in many ways.
constexpr Duration kMostTaskDelay = 30us;

}  // namespace

class Process::SeededLoop final : public Loop {
 public:
  explicit SeededLoop(Process& process) : process_(process), scheduler_(process.hardware_.scheduler) {}

  [[nodiscard]] Instant now() const override { return process_.origin_ + scheduler_.now(); }
  [[nodiscard]] WallTime wall_time() const override { return scheduler_.wall_time() + process_.hardware_.clock_error; }
  [[nodiscard]] std::uint64_t random() override { return scheduler_.random().next(); }

  void post(Task task) override {
    last_posted_ = std::max(last_posted_, scheduler_.now() + up_to(kMostTaskDelay));
    at(last_posted_, std::move(task));
  }

  void post_last(Task task) override { post(std::move(task)); }

  void after(Duration delay, Task task) override { at(scheduler_.now() + delay, std::move(task)); }

  // The work takes effect at some moment between its start and `done`, so a crash can come before or after it.
  void offload(Lane lane, Task work, Task done) override {
    const Duration half = process_.hardware_.lane_delay / 2;
    Duration& busy_until = lanes_.at(static_cast<std::size_t>(lane));
    if (lane == Lane::read) busy_until = {};  // It has a thread for each piece of work.
    busy_until = std::max(busy_until, scheduler_.now()) + up_to(half);
    at(busy_until, [this, work = std::move(work)] {
      process_.on_lane_ = true;
      work();
      process_.on_lane_ = false;
    });
    busy_until += up_to(half);
    at(busy_until, std::move(done));
  }

 private:
  Duration up_to(Duration most) { return scheduler_.random().between(0us, most); }

  void at(Duration when, Task task) {
    if (!process_.stopped_) scheduler_.at(when, process_.owner_, std::move(task));
  }

  Process& process_;
  Scheduler& scheduler_;
  Duration last_posted_{};
  std::array<Duration, kLaneCount> lanes_{};
};

class Process::LoopTransport final : public Transport {
 public:
  explicit LoopTransport(Process& process) : process_(process) {}

  void send(const PeerEndpoint& to, std::string frame, bool /*urgent*/) override {
    if (!process_.stopped_) process_.hardware_.network.send(process_.address_, to.address, std::move(frame));
  }

  // It is often not ready, so that frames also take the way through the first loop.
  bool connect(const PeerEndpoint& /*to*/) override { return process_.hardware_.scheduler.random().next() % 8 != 0; }
  void disconnect(const std::string& /*address*/) override {}
  [[nodiscard]] std::string obstacle(const std::string& /*address*/) const override { return ""; }
  void on_frame(Receiver receiver) override { receive = std::move(receiver); }

  Receiver receive;

 private:
  Process& process_;
};

Process::Process(Hardware& hardware, std::string name, std::string address, std::size_t loops, Task restart)
    : hardware_(hardware),
      name_(std::move(name)),
      address_(std::move(address)),
      restart_(std::move(restart)),
      owner_(hardware.scheduler.new_owner()),
      origin_(hardware.scheduler.random().between(1s, 1000h) - hardware.scheduler.now()),
      files_(std::make_unique<DiskEnv>(hardware.disk, std::bind_front(&Process::check_may_wait, this))) {
  while (loops_.size() < loops) {
    loops_.push_back(std::make_unique<SeededLoop>(*this));
    transports_.push_back(std::make_unique<LoopTransport>(*this));
  }
  // Any loop may have accepted the connection, and a repeated frame may come over a new one.
  hardware_.network.listen(address_, [this](std::string frame) {
    const std::size_t index = hardware_.scheduler.random().next() % loops_.size();
    loop(index).post([&transport = *transports_[index], frame = std::move(frame)] {
      if (transport.receive) transport.receive(frame, {});
    });
  });
}

Process::~Process() { stop(); }

void Process::stop() {
  if (stopped_) return;
  stopped_ = true;
  hardware_.network.close(address_);
  hardware_.scheduler.cancel(owner_);
}

void Process::check_may_wait(std::string_view action, const std::string& file) {
  if (stopped_ || on_lane_ || hardware_.scheduler.current_owner() != owner_) return;
  hardware_.scheduler.fail_after_event(fmt::format("a loop of {} waits for the disk: it {} {}", name_, action, file));
}

Loop& Process::loop(std::size_t shard) { return *loops_[shard % loops_.size()]; }
Transport& Process::transport(std::size_t loop) { return *transports_[loop]; }

void Process::restart() { loop(0).after(hardware_.scheduler.random().between(0ms, 20ms), restart_); }

// Crashes, power cuts, and disks that are full or fail a write must never pass for damage.
void Process::write(LogLevel /*level*/, std::string_view line) {
  hardware_.scheduler.note(name_, line);
  if (!line.starts_with("rebuilt the index") || hardware_.disk.was_harmed()) return;
  hardware_.scheduler.fail_after_event(fmt::format("no fault has harmed the disk of {}, but it {}", name_, line));
}

}  // namespace kindred::sim
