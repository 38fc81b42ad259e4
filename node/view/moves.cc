#include "node/view/moves.h"

#include <algorithm>

namespace kindred {

bool has_seat(const Placement& placement, Seat seat) {
  return std::binary_search(placement.layout.seats.begin(), placement.layout.seats.end(), seat);
}

ClusterConfig begin_move(ClusterConfig config, Placement target) {
  config.other = std::move(target);
  config.phase = MovePhase::filling;
  config.move_began_in = config.version + 1;
  return config;
}

ClusterConfig advance_move(ClusterConfig config) {
  if (config.phase == MovePhase::filling) {
    std::swap(config.placement, *config.other);
    config.phase = MovePhase::switching;
  } else if (config.phase == MovePhase::switching) {
    config.other.reset();
    config.phase = MovePhase::releasing;
  } else {
    std::erase_if(config.members, [&](const Member& member) { return !has_seat(config.placement, member.seat); });
    config.phase = MovePhase::none;
  }
  return config;
}

bool is_needed_for_phase(const ClusterConfig& config, const Member& member) {
  if (config.phase == MovePhase::releasing) return !has_seat(config.placement, member.seat);
  for (Arc arc = 0; config.phase == MovePhase::filling && arc < kArcCount; ++arc) {
    if (config.sources_of_gain(member.seat, arc) > 0) return true;
  }
  return false;
}

}  // namespace kindred
