#include "test/sim/faults/faults.h"
#include "test/sim/world/links.h"

namespace kindred::sim {
namespace {

// Cuts for a while this share of the ways from the stage's machines to the neighbour's, or of both directions.
template <unsigned percent, bool both_ways>
bool cut_off(Stage& stage) {
  const Cut how = stage.random().percent(30) ? Cut::hold : Cut::drop;
  const Duration span = stage.any_span();
  Network& network = stage.world.network();
  const auto cut = [&](const std::string& from, const std::string& to) {
    if (!stage.random().percent(percent)) return;
    network.cut(from, to, how);
    stage.later(span, [&network, from, to] { network.mend(from, to); });
  };
  for (const Machine* ours : stage.cluster.machines()) {
    for (const Machine* theirs : stage.neighbour->machines()) {
      cut(ours->address(), theirs->address());
      if (both_ways) cut(theirs->address(), ours->address());
    }
  }
  stage.note(fmt::format("{}% of the ways to {}{} are cut for {} ms", percent, stage.neighbour->spec().name,
                         both_ways ? " and back" : "", span.count() / 1000));
  return true;
}

}  // namespace

std::vector<Fault> link_faults() {
  return {{"link cut", cut_off<100, true>},
          {"link cut one way", cut_off<100, false>},
          {"link cut in part", cut_off<40, true>}};
}

}  // namespace kindred::sim
