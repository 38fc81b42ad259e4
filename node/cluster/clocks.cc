#include "node/cluster/clocks.h"

#include <algorithm>
#include <vector>

namespace kindred {
namespace {

constexpr Duration kReadingLifetime = std::chrono::seconds(5);

// A clock that is no further than this past the time on disk is believed, or values that expired just before a restart
// would show again after it.
constexpr Duration kQuickRestart = 2 * kSaveTimeInterval;

Duration offset_of(WallTime time, Instant at) { return time.time_since_epoch() - at.time_since_epoch(); }

TimeBounds bounds_of(WallTime time, Instant not_before, Instant now) {
  return {offset_of(time, now), offset_of(time, std::min(not_before, now))};
}

// For an even count, the bounds are the two middle values.
TimeBounds median_of(std::vector<Duration> offsets) {
  std::ranges::sort(offsets);
  return {offsets[(offsets.size() - 1) / 2], offsets[offsets.size() / 2]};
}

TimeBounds spanning(TimeBounds a, TimeBounds b) {
  return {std::min(a.earliest, b.earliest), std::max(a.latest, b.latest)};
}

}  // namespace

MemberClocks::MemberClocks(std::optional<AgreedTime> last_agreed, WallTime own, Instant now) {
  if (!last_agreed) return;
  const Duration since = own - last_agreed->earliest;
  const Duration passed = since >= Duration::zero() && since <= kQuickRestart ? since : Duration::zero();
  agreed_ = TimeBounds{offset_of(last_agreed->earliest + passed, now), offset_of(last_agreed->latest + passed, now)};
}

void MemberClocks::hear(NodeId member, WallTime time, Instant not_before, Instant now) {
  members_[member] = {bounds_of(time, not_before, now), now};
}

void MemberClocks::hear_linked(NodeId node, WallTime time, Instant not_before, Instant now) {
  linked_[node] = {bounds_of(time, not_before, now), now};
}

// A reading that may equal ours counts as equal, so that delays on the network do not pass for skew.
std::vector<Duration> MemberClocks::offsets_of(Readings& readings, Duration ours, Instant now) {
  std::erase_if(readings, [now](const auto& entry) { return now - entry.second.heard > kReadingLifetime; });
  std::vector<Duration> offsets;
  for (const auto& [node, reading] : readings) {
    offsets.push_back(std::clamp(ours, reading.bounds.earliest, reading.bounds.latest));
  }
  return offsets;
}

TimeBounds MemberClocks::agree(WallTime own, Instant now, bool has_peers) {
  const Duration ours = offset_of(own, now);
  std::vector<Duration> offsets = offsets_of(members_, ours, now);
  TimeBounds bounds{ours, ours};
  if (offsets.empty() && has_peers) {
    bounds = spanning(bounds, agreed_.value_or(bounds));
  } else {
    offsets.push_back(ours);
    agreed_ = bounds = median_of(std::move(offsets));
  }
  std::vector<Duration> linked = offsets_of(linked_, ours, now);
  return linked.empty() ? bounds : spanning(bounds, median_of(std::move(linked)));
}

std::optional<AgreedTime> MemberClocks::last_agreed(Instant now) const {
  if (!agreed_) return std::nullopt;
  return AgreedTime{WallTime(now.time_since_epoch() + agreed_->earliest),
                    WallTime(now.time_since_epoch() + agreed_->latest)};
}

}  // namespace kindred
