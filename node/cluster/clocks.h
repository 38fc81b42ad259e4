#pragma once

#include <map>
#include <optional>
#include <vector>

#include "node/view/view.h"

namespace kindred {

// The bounds on the time at one moment.
struct AgreedTime {
  WallTime earliest;
  WallTime latest;
};

// Works out the time from the members' wall clocks, so that one wrong clock makes nothing expire early. Pure.
//
// Three or more clocks give their median. Two that differ give both as bounds. A member that hears no other compares
// its clock with the last time that was agreed, which it carries forward on its steady clock.
class MemberClocks {
 public:
  // `last_agreed` is from before this start, so the time is at least that.
  MemberClocks(std::optional<AgreedTime> last_agreed, WallTime own, Instant now);

  // A member's clock showed `time` at some moment between `not_before` and `now`.
  void hear(NodeId member, WallTime time, Instant not_before, Instant now);

  // The same for a node of another cluster. Their median can only widen the bounds, so it makes nothing expire early.
  void hear_linked(NodeId node, WallTime time, Instant not_before, Instant now);

  [[nodiscard]] TimeBounds agree(WallTime own, Instant now, bool has_peers);

  // The last time that was agreed with other members, carried forward to `now` on the steady clock.
  [[nodiscard]] std::optional<AgreedTime> last_agreed(Instant now) const;

 private:
  struct Reading {
    TimeBounds bounds;
    Instant heard;
  };

  using Readings = std::map<NodeId, Reading>;

  // Drops those that are old, and gives the others.
  static std::vector<Duration> offsets_of(Readings& readings, Duration ours, Instant now);

  Readings members_;
  Readings linked_;
  std::optional<TimeBounds> agreed_;
};

// How often the agreed time is noted on disk, for a start at which no other member answers.
inline constexpr Duration kSaveTimeInterval = std::chrono::seconds(30);

}  // namespace kindred
