#include "test/sim/world/links.h"

#include "node/extension.h"

namespace kindred::sim {
namespace {

using replication::Replication;

template <typename T>
T operate(World& world, Cluster& cluster, std::function<void(Replication&, Callback<T>)> request) {
  for (Machine* member : cluster.members()) {
    if (!member->running()) continue;
    Result<T> result = world.await(*member, asking_replication<T>(*member, request));
    if (!result) throw Failure(result.error().message);
    return std::move(*result);
  }
  throw Failure("no member of " + cluster.spec().name + " runs");
}

}  // namespace

ClusterSpec linkable(ClusterSpec spec) {
  spec.extension = [](Node& node, Host&) { return std::make_shared<Replication>(node.extension_points()); };
  return spec;
}

void link(World& world, Cluster& source, Cluster& destination, std::uint64_t bytes_per_second) {
  operate<Ok>(world, source, [&](Replication& links, Callback<Ok> done) {
    links.add(destination.spec().name, destination.members().back()->address(), bytes_per_second, std::move(done));
  });
}

void unlink(World& world, Cluster& source, Cluster& destination) {
  operate<Ok>(world, source,
              [&](Replication& links, Callback<Ok> done) { links.remove(destination.spec().name, std::move(done)); });
}

replication::SyncSummary sync(World& world, Cluster& source, Cluster& destination) {
  return operate<replication::SyncSummary>(
      world, source, [&](Replication& links, auto done) { links.sync(destination.spec().name, std::move(done)); });
}

replication::FeedFigures figures_of_link(World& world, Cluster& source, Cluster& destination) {
  const auto status = operate<replication::ReplicationStatus>(
      world, source, [](Replication& links, auto done) { links.status(std::move(done)); });
  for (const replication::LinkStatus& each : status.links) {
    if (each.name == destination.spec().name) return each.figures;
  }
  throw Failure("no link goes to " + destination.spec().name);
}

void cut_between(Network& network, const std::vector<Machine*>& these, const std::vector<Machine*>& those, Cut how) {
  for (const Machine* one : these) {
    for (const Machine* other : those) {
      network.cut(one->address(), other->address(), how);
      network.cut(other->address(), one->address(), how);
    }
  }
}

}  // namespace kindred::sim
