#include "test/sim/rounds.h"

#include <algorithm>
#include <array>

namespace kindred::sim {

using namespace std::chrono_literals;

namespace {

// Does what an operator would about damage, and says what the cluster is still to be waited for.
std::optional<std::string> settle_losses(World& world, Nemesis& nemesis, const std::vector<Workload*>& workloads) {
  Cluster& cluster = nemesis.cluster();
  // With one victim every promised write has a sound copy, so a quarantine excuses nothing. It can hold up a leave.
  if (!nemesis.harms_any_disk()) discard_quarantine(world, cluster);
  if (auto found = unrest(world, cluster, Tombstones::may_remain)) return found;
  const Result<Losses> losses = losses_of(world, cluster);
  if (!losses) return losses.error().message;
  if (!losses->any()) return std::nullopt;
  world.scheduler().note(
      "operator", fmt::format("gives up {} quarantined copies and {} lost keys{}", losses->quarantined.size(),
                              losses->lost_keys.size(), losses->possibly_lost ? ", and what is possibly lost" : ""));
  for (Workload* workload : workloads) workload->allow_for(*losses);
  discard_quarantine(world, cluster);
  accept_losses(world, cluster);
  return "losses that the operator accepted are still shown";
}

}  // namespace

void heal_and_check(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads,
                    Tombstones tombstones) {
  const auto obstacle = [&]() -> std::optional<std::string> {
    for (Nemesis* nemesis : nemeses) nemesis->restart_stopped_nodes();
    if (!std::ranges::all_of(nemeses, &Nemesis::idle)) return "the operator has had no answer";
    if (!std::ranges::all_of(workloads, &Workload::idle)) return "a request has had no answer";
    for (Nemesis* nemesis : nemeses) {
      if (auto found = nemesis->disks_forget() ? settle_losses(world, *nemesis, workloads) : std::nullopt) return found;
      if (nemesis->disks_forget() && tombstones == Tombstones::may_remain) continue;
      if (auto found = unrest(world, nemesis->cluster(), tombstones)) return found;
    }
    return std::nullopt;
  };
  world.wait(obstacle, tombstones == Tombstones::must_be_gone ? 1s : 300ms);
  world.scheduler().note("check", "at rest");
  for (Workload* workload : workloads) workload->check();
}

void run_rounds(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads) {
  Random& random = world.random();
  for (std::size_t round = random.between(1, 3); round > 0; --round) {
    for (Nemesis* nemesis : nemeses) nemesis->start();
    for (Workload* workload : workloads) workload->start();
    // The longest rounds outlast a tombstone, so that what a fault hides can miss the whole life of a delete.
    world.run_for(random.between(1s, random.pick(std::array{3s, 6s, 6s, 25s})));
    for (Nemesis* nemesis : nemeses) nemesis->stop();
    world.run_for(random.between(0s, 1s));
    for (Workload* workload : workloads) workload->stop();
    heal_and_check(world, nemeses, workloads, Tombstones::may_remain);
    if (round > 1 && random.percent(30)) heal_and_check(world, nemeses, workloads, Tombstones::must_be_gone);
  }
  heal_and_check(world, nemeses, workloads, Tombstones::must_be_gone);
  world.network().release_echoes();
  world.run_for(100ms);
  heal_and_check(world, nemeses, workloads, Tombstones::must_be_gone);
}

}  // namespace kindred::sim
