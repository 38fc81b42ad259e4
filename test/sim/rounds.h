#pragma once

#include <vector>

#include "test/sim/checks/convergence.h"
#include "test/sim/faults/nemesis.h"
#include "test/sim/workloads/workload.h"

namespace kindred::sim {

// Once the faults have ended, waits for every cluster to come to rest and has the workloads check their models.
void heal_and_check(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads,
                    Tombstones tombstones);

// Runs one to three rounds. In each, the workloads run among faults; then the faults end, every cluster must come to
// rest unaided but for losses that an operator must accept, and the workloads check their models. After the last, every
// tombstone must go, old frames arrive once more, and all is checked again. There is one nemesis for each cluster.
// Throws Failure.
void run_rounds(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads);

}  // namespace kindred::sim
