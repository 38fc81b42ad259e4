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

MemberClocks::MemberClocks(std::optional<WallTime> last_agreed, WallTime own, Instant now) {
  if (!last_agreed) return;
  const bool plausible = own >= *last_agreed && own - *last_agreed <= kQuickRestart;
  agreed_ = offset_of(plausible ? own : *last_agreed, now);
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
    const Duration remembered = agreed_.value_or(ours);
    return {std::min(ours, remembered), std::max(ours, remembered)};
  }
  std::ranges::sort(offsets);
  const TimeBounds bounds{offsets[(offsets.size() - 1) / 2], offsets[offsets.size() / 2]};
  agreed_ = bounds.earliest;
  return bounds;
}

std::optional<WallTime> MemberClocks::last_agreed(Instant now) const {
  if (!agreed_) return std::nullopt;
  return WallTime(now.time_since_epoch() + *agreed_);
}

}  // namespace kindred
