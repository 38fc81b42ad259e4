#pragma once

#include "cli/command.h"

namespace kindred {

// `kindred bench --snapshot`: copies the snapshot's rosters into buckets of the benchmark's own, and replays logins,
// invitations and messages among those players at a fixed rate.
Outcome bench_snapshot(const Arguments& arguments);

}  // namespace kindred
