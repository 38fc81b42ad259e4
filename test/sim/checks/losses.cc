#include "test/sim/checks/losses.h"

#include <algorithm>

#include "node/salvage/commands.h"
#include "node/shard.h"
#include "test/sim/checks/convergence.h"
#include "test/sim/checks/copies.h"

namespace kindred::sim {
namespace {

template <typename T>
Result<T> run_command(World& world, Cluster& cluster, std::function<Async<T>(ShardContext&)> command) {
  const Request<T> request = [command](Node&, Shard& shard, Callback<T> done) {
    command(shard.context()).then(std::move(done));
  };
  return world.await(*world.random().pick(cluster.members()), request);
}

bool has_quarantine(const MemberStatus& node) { return node.figures.salvage.quarantined > 0; }

}  // namespace

Result<Losses> losses_of(World& world, Cluster& cluster) {
  Losses losses;
  for (Machine* member : cluster.members()) {
    const auto copies = copies_on(*member);
    if (!copies) return copies.error();
    for (const auto& [key, object] : *copies) {
      if (object.has_lost_sibling()) losses.lost_keys.insert(key);
    }
  }
  const std::vector<MemberStatus> nodes = status_of(world, cluster).nodes;
  for (const MemberStatus& node : nodes) losses.possibly_lost |= !node.figures.possibly_lost.empty();
  if (std::ranges::none_of(nodes, has_quarantine)) return losses;
  std::string position;
  do {
    Result<QuarantinePage> page = run_command<QuarantinePage>(
        world, cluster, [position](ShardContext& shard) { return read_quarantine(shard, {}, position); });
    if (!page) return page.error();
    std::ranges::move(page->batch.copies, std::back_inserter(losses.quarantined));
    losses.unreadable_copies += page->batch.unreadable;
    position = page->next;
  } while (!position.empty());
  return losses;
}

void discard_quarantine(World& world, Cluster& cluster) {
  if (!cluster.united() || std::ranges::none_of(status_of(world, cluster).nodes, has_quarantine)) return;
  const Result<ResolvedCopies> discarded = run_command<ResolvedCopies>(
      world, cluster, [](ShardContext& shard) { return resolve_quarantine(shard, {}, Resolution::discard); });
  if (discarded) world.count("quarantined copies discarded", discarded->copies);
}

void accept_losses(World& world, Cluster& cluster) {
  const Result<AcceptedLoss> accepted = run_command<AcceptedLoss>(world, cluster, accept_loss);
  if (!accepted) return world.scheduler().note("operator", accepted.error().message);
  world.count("lost values accepted", accepted->values);
  world.count("possible losses accepted", accepted->arcs.empty() ? 0 : 1);
}

}  // namespace kindred::sim
