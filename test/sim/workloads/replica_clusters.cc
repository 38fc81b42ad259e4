#include "test/sim/workloads/replica_clusters.h"

#include <set>

#include "test/sim/checks/convergence.h"
#include "test/sim/checks/copies.h"
#include "test/sim/world/links.h"

namespace kindred::sim {
namespace {

using LiveDots = std::map<ObjectKey, std::set<Dot>>;

LiveDots live_dots_in(Cluster& cluster, WallTime now) {
  LiveDots values;
  for (Machine* member : cluster.members()) {
    const auto copies = copies_on(*member);
    if (!copies) continue;
    for (const auto& [key, object] : *copies) {
      for (const Sibling& sibling : object.siblings) {
        if (!sibling.is_tombstone(now)) values[key].insert(sibling.dot);
      }
    }
  }
  return values;
}

}  // namespace

void ReplicaClusters::check() {
  const auto obstacle = [this]() -> std::optional<std::string> {
    for (Cluster* cluster : {&source_, &destination_}) {
      if (auto found = unrest(world_, *cluster, Tombstones::may_remain)) return found;
    }
    const replication::FeedFigures figures = figures_of_link(world_, source_, destination_);
    if (figures.pending + figures.refused > 0)
      return fmt::format("{} keys are pending: {}", figures.pending, figures.problem);
    const WallTime now = world_.scheduler().wall_time();
    LiveDots ours = live_dots_in(source_, now);
    LiveDots theirs = live_dots_in(destination_, now);
    for (const LiveDots& side : {ours, theirs}) {
      for (const auto& [key, dots] : side) {
        if (ours[key] != theirs[key]) return "the clusters differ on " + describe(key);
      }
    }
    for (Cluster* cluster : {&source_, &destination_}) {
      if (auto found = unrest(world_, *cluster, Tombstones::may_remain)) return found;  // Time has passed.
    }
    return std::nullopt;
  };
  world_.wait(obstacle, std::chrono::milliseconds(500));
}

}  // namespace kindred::sim
