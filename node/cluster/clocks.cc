#include "node/cluster/clocks.h"

#include <algorithm>
#include <vector>

namespace kindred {
namespace {

constexpr Duration kReadingLasts = std::chrono::seconds(5);

// A clock that is no further than this past the time on disk is believed, or values that expired just before a restart
// would show again after it.
constexpr Duration kQuickRestart = 2 * kNoteTimeEvery;

Duration offset_of(WallTime time, Instant at) { return time.time_since_epoch() - at.time_since_epoch(); }

}  // namespace

MemberClocks::MemberClocks(std::optional<AgreedTime> last_agreed, WallTime own, Instant now) {
  if (!last_agreed) return;
  const Duration since = own - last_agreed->earliest;
  const Duration passed = since >= Duration::zero() && since <= kQuickRestart ? since : Duration::zero();
  agreed_ = TimeBounds{offset_of(last_agreed->earliest + passed, now), offset_of(last_agreed->latest + passed, now)};
}

void MemberClocks::hear(NodeId member, WallTime time, Instant not_before, Instant now) {
  readings_[member] = {{offset_of(time, now), offset_of(time, std::min(not_before, now))}, now};
}

TimeBounds MemberClocks::agree(WallTime own, Instant now, bool has_peers) {
  std::erase_if(readings_, [now](const auto& entry) { return now - entry.second.heard > kReadingLasts; });
  const Duration ours = offset_of(own, now);
  std::vector<Duration> offsets{ours};
  // A reading that may equal ours counts as equal, so that delays on the network do not pass for skew.
  for (const auto& [member, reading] : readings_) {
    offsets.push_back(std::clamp(ours, reading.bounds.earliest, reading.bounds.latest));
  }
  if (offsets.size() == 1 && has_peers) {
    const TimeBounds remembered = agreed_.value_or(TimeBounds{ours, ours});
    return {std::min(ours, remembered.earliest), std::max(ours, remembered.latest)};
  }
  std::ranges::sort(offsets);
  agreed_ = TimeBounds{offsets[(offsets.size() - 1) / 2], offsets[offsets.size() / 2]};
  return *agreed_;
}

std::optional<AgreedTime> MemberClocks::last_agreed(Instant now) const {
  if (!agreed_) return std::nullopt;
  return AgreedTime{WallTime(now.time_since_epoch() + agreed_->earliest),
                    WallTime(now.time_since_epoch() + agreed_->latest)};
}

}  // namespace kindred
