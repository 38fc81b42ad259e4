#include "host/lanes.h"

#include <optional>

#include "host/real_files.h"

namespace kindred {
namespace {

// A disk gives more when it is asked for many blocks at once.
constexpr std::size_t kReadsAtOnce = 16;

// So that a short computation need not wait for a long one to end.
constexpr std::size_t kComputationsAtOnce = 4;

// Empty for background work, which may take as long as it likes.
std::string_view cause_of_stall(Lane lane) {
  switch (lane) {
    case Lane::commit:
      return "a commit to the disk";
    case Lane::read:
      return "a read from the disk";
    default:
      return "";
  }
}

}  // namespace

Lanes::Lanes(Loop& loop, std::size_t shard)
    : loop_(loop),
      pools_{ThreadPool("commit-" + std::to_string(shard)),
             ThreadPool("sync-" + std::to_string(shard)),
             ThreadPool("scan-" + std::to_string(shard)),
             ThreadPool("flush-" + std::to_string(shard), Urgency::low),
             ThreadPool("compaction-" + std::to_string(shard), Urgency::low),
             ThreadPool("read-" + std::to_string(shard), kReadsAtOnce),
             ThreadPool("allocation-" + std::to_string(shard)),
             ThreadPool("cleaning-" + std::to_string(shard)),
             ThreadPool("salvage-" + std::to_string(shard)),
             ThreadPool("compute-" + std::to_string(shard), Urgency::low, kComputationsAtOnce)} {}

void Lanes::offload(Lane lane, Task work, Task done) {
  auto run = [&loop = loop_, lane, queued = loop_.now(), work = std::move(work), done = std::move(done)]() mutable {
    const Instant began = loop.now();
    std::optional<GentleWrites> gentle;
    if (lane == Lane::allocation || lane == Lane::cleaning) gentle.emplace();
    work();
    // `work` goes back too, so that what it captured is destroyed on the loop.
    loop.post([&loop, lane, queued, began, ended = loop.now(), work = std::move(work), done = std::move(done)] {
      if (const std::string_view cause = cause_of_stall(lane); !cause.empty()) {
        loop.stalls.note("waiting for a thread to use the disk", queued, began);
        loop.stalls.note(cause, began, ended);
        loop.stalls.note(kWaitingForLoop, ended, loop.now());
      }
      done();
    });
  };
  pools_.at(static_cast<std::size_t>(lane)).add(std::move(run));
}

void Lanes::stop() {
  for (ThreadPool& pool : pools_) pool.stop();
}

void Lanes::drop_tasks() {
  for (ThreadPool& pool : pools_) pool.drop_tasks();
}

}  // namespace kindred
