#pragma once

#include "mdc_repl/replication/replication.h"
#include "test/sim/world/world.h"

// Replication between simulated clusters. Each link is named after its destination.
namespace kindred::sim {

// The same, with nodes that take part in replication.
[[nodiscard]] ClusterSpec linkable(ClusterSpec spec);

// What to pass to `machine`'s ask(), for its first shard.
template <typename T>
Request<T> asking_replication(Machine& machine, std::function<void(replication::Replication&, Callback<T>)> request) {
  return [&machine, request](Node&, Shard&, Callback<T> done) {
    request(*static_cast<replication::Replication*>(machine.extra_parts()), std::move(done));
  };
}

// These wait, and throw Failure if they fail.
void link(World& world, Cluster& source, Cluster& destination, std::uint64_t bytes_per_second = 0);
void unlink(World& world, Cluster& source, Cluster& destination);
replication::SyncSummary sync(World& world, Cluster& source, Cluster& destination);
replication::FeedFigures figures_of_link(World& world, Cluster& source, Cluster& destination);

// Cuts both ways between these machines and those.
void cut_between(Network& network, const std::vector<Machine*>& these, const std::vector<Machine*>& those,
                 Cut how = Cut::drop);

}  // namespace kindred::sim
