#include "test/sim/traffic.h"

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

constexpr std::size_t kRequests = 2000;

Traffic traffic_during(World& world, const Task& work) {
  const Traffic before = world.network().traffic();
  work();
  const Traffic after = world.network().traffic();
  return {after.frames - before.frames, after.bytes - before.bytes};
}

}  // namespace

TrafficReport measure_traffic(World& world, std::size_t nodes) {
  const NodeOptions options{.memory_bytes = 16 * kMiB};
  Cluster& cluster = world.add_cluster({.founders = nodes, .most_shards = 1, .options = options});
  world.run_for(options.repair_interval / 5);  // Past the comparison that follows founding.

  // Each batch has a whole number of heartbeats to itself, so that the idle traffic can be taken off.
  const auto frames_for = [&](std::size_t requests, const std::function<void(Machine&, const ObjectKey&)>& request) {
    const auto batch = [&] {
      const Duration end = world.scheduler().now() + 10s;
      for (const ObjectKey& key : some_keys(requests)) request(cluster[world.random().below(nodes)], key);
      if (world.scheduler().now() > end) throw Failure("the requests outlasted their measurement");
      world.run_for(end - world.scheduler().now());
    };
    return static_cast<double>(traffic_during(world, batch).frames);
  };
  const double quiet = frames_for(0, nullptr);
  const double writes = frames_for(kRequests, [&](Machine& via, const ObjectKey& key) {
    must(world.await(via, putting(key, std::string(1000, 'x'))));
  });
  const double reads =
      frames_for(kRequests, [&](Machine& via, const ObjectKey& key) { must(world.await(via, reading(key))); });

  // Long enough to take in a comparison.
  const Traffic idle = traffic_during(world, [&] { world.run_for(options.repair_interval); });
  const double node_seconds = std::chrono::duration<double>(options.repair_interval * nodes).count();
  return {.idle_frames = static_cast<double>(idle.frames) / node_seconds,
          .idle_bytes = static_cast<double>(idle.bytes) / node_seconds,
          .frames_per_read = (reads - quiet) / kRequests,
          .frames_per_write = (writes - quiet) / kRequests};
}

}  // namespace kindred::sim
