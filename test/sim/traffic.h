#pragma once

#include <cstddef>

#include "test/sim/world/world.h"

namespace kindred::sim {

struct TrafficReport {
  double idle_frames = 0;  // Sent by one node in a second, with no requests.
  double idle_bytes = 0;
  double frames_per_read = 0;  // In the whole cluster, beyond the idle traffic.
  double frames_per_write = 0;
};

// Founds a cluster of one-shard nodes with the default periods, and counts what it sends. Requests have the default
// quorums and 1 KB values, and go one at a time to random members.
TrafficReport measure_traffic(World& world, std::size_t nodes);

}  // namespace kindred::sim
