#pragma once

#include <optional>
#include <string>

#include "node/admin/status.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

enum class Tombstones { may_remain, must_be_gone };

// The first thing that keeps the cluster from being at rest, or nothing if: every member is up; no move, hint or
// transfer is left; and the owners of each key hold the same, and nobody else holds it.
[[nodiscard]] std::optional<std::string> unrest(World& world, Cluster& cluster, Tombstones tombstones);

// Throws Failure if that never comes about.
void wait_for_rest(World& world, Cluster& cluster, Tombstones tombstones = Tombstones::may_remain);

// From the first member.
ClusterStatus status_of(World& world, Cluster& cluster);

}  // namespace kindred::sim
