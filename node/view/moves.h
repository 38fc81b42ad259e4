#pragma once

#include "node/view/config.h"

// How a configuration steps through a move. Pure.
namespace kindred {

// Starts filling `target`. A move that is under way is given up for it, or cut short if it has switched already.
[[nodiscard]] ClusterConfig begin_move(ClusterConfig config, Placement target);

// The next phase. After the last, the members that have no seat left are members no more.
[[nodiscard]] ClusterConfig advance_move(ClusterConfig config);

// Whether the present phase cannot end without this member, even if it is down.
[[nodiscard]] bool is_needed_for_phase(const ClusterConfig& config, const Member& member);

[[nodiscard]] bool has_seat(const Placement& placement, Seat seat);

}  // namespace kindred
