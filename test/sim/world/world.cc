#include "test/sim/world/world.h"

namespace kindred::sim {

Cluster& World::add_cluster(ClusterSpec spec) {
  Cluster& cluster = clusters_.emplace_back(scheduler_, network_, std::move(spec));
  wait_until("the cluster is founded", [&] { return cluster.united(); });
  return cluster;
}

void World::wait(const std::function<std::optional<std::string>()>& obstacle, Duration interval) {
  const Duration deadline = scheduler_.now() + kPatience;
  while (const std::optional<std::string> found = obstacle()) {
    if (scheduler_.now() > deadline) throw Failure("gave up waiting: " + *found);
    run_for(interval);
  }
}

void World::wait_until(const std::string& what, const std::function<bool()>& condition) {
  wait([&] { return condition() ? std::nullopt : std::optional("not yet so that " + what); },
       std::chrono::milliseconds(10));
}

}  // namespace kindred::sim
