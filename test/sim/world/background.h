#pragma once

#include "test/sim/world/scheduler.h"

// LevelDB's background work, run on the simulation's one thread. It runs as an event a little later, or at once if
// LevelDB waits for it, as it does when it closes, compacts a range or stalls a write.
namespace kindred::sim {

void schedule_background(Scheduler& scheduler, Task work);

// Runs the work that has waited longest. False if there is none.
bool run_background();

}  // namespace kindred::sim
