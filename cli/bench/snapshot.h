#pragma once

#include "cli/command.h"

namespace kindred {

// `kindred bench --snapshot`, which replays chat traffic among the players whose rosters the snapshot holds.
Outcome bench_snapshot(const Arguments& arguments);

}  // namespace kindred
