#include "node/repair/throttle.h"

#include <algorithm>
#include <utility>

namespace kindred {
namespace {

constexpr Duration kBurstAllowance = std::chrono::milliseconds(50);

// A shard is busy while its requests come closer together than this, on average.
constexpr Duration kBusyGap = std::chrono::milliseconds(1);
constexpr Duration kBusySample = std::chrono::milliseconds(100);

constexpr std::uint64_t kStepsASecond = 20;
constexpr std::uint64_t kBusyStepsASecond = 200;

}  // namespace

Throttle::Throttle(const ShardContext& shard, std::uint64_t bytes_per_second)
    : loop_(shard.loop), rate_(bytes_per_second), shard_(&shard), sampled_at_(shard.loop.now()) {}

bool Throttle::is_yielding() {
  if (shard_ == nullptr) return false;
  if (const Duration span = loop_.now() - sampled_at_; span >= kBusySample) {
    const ShardCounters& counters = shard_->counters;
    const std::uint64_t requests = counters.reads + counters.writes + counters.replica_reads;
    busy_ = std::cmp_greater(requests - std::exchange(requests_then_, requests), span / kBusyGap);
    sampled_at_ += span;
  }
  return busy_ && (rate_ == 0 || shard_->options.busy_bytes_per_second < rate_);
}

void Throttle::spend(std::uint64_t bytes) {
  const bool yielding = is_yielding();
  const std::uint64_t rate = yielding ? shard_->options.busy_bytes_per_second : rate_;
  const Instant earliest = yielding ? loop_.now() : loop_.now() - kBurstAllowance;
  if (rate > 0) next_allowed_ = std::max(next_allowed_, earliest) + Duration(bytes * 1'000'000 / rate);
}

std::uint64_t Throttle::step(std::uint64_t most) {
  if (is_yielding()) return std::min(most, shard_->options.busy_bytes_per_second / kBusyStepsASecond + 1);
  return rate_ == 0 ? most : std::min(most, rate_ / kStepsASecond + 1);
}

Async<Ok> Throttle::wait(Instant deadline) {
  return sleep_for(loop_, std::max(std::min(next_allowed_, deadline) - loop_.now(), Duration::zero()));
}

}  // namespace kindred
