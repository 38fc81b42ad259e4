#include "test/sim/rounds.h"

#include <algorithm>
#include <array>

namespace kindred::sim {

using namespace std::chrono_literals;

void heal_and_check(World& world, const std::vector<Nemesis*>& nemeses, const std::vector<Workload*>& workloads,
                    Tombstones tombstones) {
  const auto obstacle = [&]() -> std::optional<std::string> {
    for (Nemesis* nemesis : nemeses) nemesis->restart_stopped_nodes();
    if (!std::ranges::all_of(nemeses, &Nemesis::idle)) return "the operator has had no answer";
    if (!std::ranges::all_of(workloads, &Workload::idle)) return "a request has had no answer";
    for (Nemesis* nemesis : nemeses) {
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
