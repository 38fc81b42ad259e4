#include "test/sim/checks/convergence.h"

#include <algorithm>

#include "node/view/stored_properties.h"
#include "test/sim/checks/copies.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using Obstacle = std::optional<std::string>;
using Copies = std::map<ObjectKey, Object>;

Obstacle disagreement(Cluster& cluster) {
  const ClusterConfig& config = cluster.config();
  for (Machine* member : cluster.members()) {
    if (!member->running()) return member->name() + " is down";
    const ClusterView& view = view_of(*member);
    if (view.readiness != Readiness::ready || config.member(view.self) == nullptr) {
      return member->name() + " has not taken its place";
    }
    if (view.config->version != config.version) return member->name() + " has an old configuration";
    if (!view.all_up()) return member->name() + " does not hear every member";
    if (wanted_copies(view) != config.placement.copies) return member->name() + " wants another n_val";
  }
  if (config.phase != MovePhase::none) return fmt::format("a move is in phase {}", static_cast<int>(config.phase));
  return std::nullopt;
}

Obstacle unfinished_work(const ClusterStatus& status, Tombstones tombstones) {
  for (const MemberStatus& node : status.nodes) {
    if (node.state == "joining") continue;
    const NodeFigures& figures = node.figures;
    if (!node.up) return node.name + " is shown as down";
    if (figures.transfer.arcs_left > 0) return fmt::format("{} lacks {} arcs", node.name, figures.transfer.arcs_left);
    if (figures.hints > 0) return fmt::format("{} has {} hints", node.name, figures.hints);
    if (figures.strays > 0) return fmt::format("{} has {} strays", node.name, figures.strays);
    if (figures.tombstones > 0 && tombstones == Tombstones::must_be_gone) {
      return fmt::format("{} has {} tombstones", node.name, figures.tombstones);
    }
  }
  if (status.pending_hints + status.pending_transfers > 0) return "status shows pending work";
  return std::nullopt;
}

// Tombstones do not count, because owners remove them at different moments.
std::vector<Sibling> live_siblings(const Copies& copies, const ObjectKey& key, WallTime now) {
  const auto found = copies.find(key);
  std::vector<Sibling> siblings = found == copies.end() ? std::vector<Sibling>() : found->second.siblings;
  std::erase_if(siblings, [&](const Sibling& sibling) { return sibling.is_tombstone(now); });
  return siblings;
}

Obstacle divergence(Cluster& cluster, WallTime now, Tombstones tombstones) {
  std::map<Machine*, Copies> held;
  for (Machine* member : cluster.members()) {
    auto copies = copies_on(*member);
    if (!copies) return member->name() + " cannot read its store: " + copies.error().message;
    held[member] = std::move(*copies);
  }
  for (Machine* member : cluster.members()) {
    for (const auto& [key, object] : held[member]) {
      const std::vector<Machine*> owners = cluster.owners(key);
      if (std::ranges::count(owners, member) == 0) return member->name() + " has a stray copy of " + describe(key);
      if (tombstones == Tombstones::must_be_gone && !object.has_live_sibling(now)) {
        return member->name() + " has a tombstone for " + describe(key);
      }
      for (Machine* owner : owners) {
        if (live_siblings(held[owner], key, now) != live_siblings(held[member], key, now)) {
          return fmt::format("{} and {} differ on {}", member->name(), owner->name(), describe(key));
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

ClusterStatus status_of(World& world, Cluster& cluster) {
  auto status = world.await(*cluster.members().front(), asking_status());
  if (!status) throw Failure("status failed: " + status.error().message);
  return std::move(*status);
}

Obstacle unrest(World& world, Cluster& cluster, Tombstones tombstones) {
  if (Obstacle found = disagreement(cluster)) return found;
  const auto status = world.await(*cluster.members().front(), asking_status());
  if (!status) return status.error().message;
  if (Obstacle found = unfinished_work(*status, tombstones)) return found;
  if (Obstacle found = disagreement(cluster)) return found;  // Time has passed.
  return divergence(cluster, world.scheduler().wall_time(), tombstones);
}

void wait_for_rest(World& world, Cluster& cluster, Tombstones tombstones) {
  world.wait([&] { return unrest(world, cluster, tombstones); }, std::chrono::milliseconds(500));
}

}  // namespace kindred::sim
