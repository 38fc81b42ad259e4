#pragma once

#include "test/sim/world/world.h"

namespace kindred::sim {

// Takes a snapshot among faults and clients. It is then restored among faults into a new cluster, and, after more
// writes, merged and rewound into the old one. Throws Failure.
void snapshot_and_restore(World& world);

}  // namespace kindred::sim
