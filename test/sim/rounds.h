#pragma once

#include <vector>

#include "test/sim/faults/nemesis.h"
#include "test/sim/workloads/workload.h"

namespace kindred::sim {

// Runs one to three rounds. In each, the workloads run among faults; then the faults end, every cluster must come to
// rest unaided, and the workloads check their models. After the last, every tombstone must go, old frames arrive once
// more, and all is checked again. There is one nemesis for each cluster. Throws Failure.
void run_rounds(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads);

}  // namespace kindred::sim
