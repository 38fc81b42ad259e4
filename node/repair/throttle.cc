#include "node/repair/throttle.h"

#include <algorithm>
#include <utility>

namespace kindred {
namespace {

constexpr Duration kSavedUp = std::chrono::milliseconds(50);

// A shard is busy while its requests come closer together than this, on average.
constexpr Duration kBusyGap = std::chrono::milliseconds(1);
constexpr Duration kBusySample = std::chrono::milliseconds(100);

constexpr std::uint64_t kStepsASecond = 20;
constexpr std::uint64_t kBusyStepsASecond = 200;

}  // namespace

Throttle::Throttle(const ShardContext& shard, std::uint64_t bytes_per_second)
    : loop_(shard.loop), rate_(bytes_per_second), shard_(&shard), sampled_at_(shard.loop.now()) {}

bool Throttle::is_giving_way() {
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
  const bool giving_way = is_giving_way();
  const std::uint64_t rate = giving_way ? shard_->options.busy_bytes_per_second : rate_;
  const Instant earliest = giving_way ? loop_.now() : loop_.now() - kSavedUp;
  if (rate > 0) paid_at_ = std::max(paid_at_, earliest) + Duration(bytes * 1'000'000 / rate);
}

std::uint64_t Throttle::step(std::uint64_t most) {
  if (is_giving_way()) return std::min(most, shard_->options.busy_bytes_per_second / kBusyStepsASecond + 1);
  return rate_ == 0 ? most : std::min(most, rate_ / kStepsASecond + 1);
}

Async<Ok> Throttle::wait(Instant deadline) {
  return sleep_for(loop_, std::max(std::min(paid_at_, deadline) - loop_.now(), Duration::zero()));
}

}  // namespace kindred
