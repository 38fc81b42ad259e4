#include "mdc_repl/replication/linked_removals.h"

namespace kindred::replication {
namespace {

std::vector<ClusterId> formerly_linked(LinkedClusters& clusters) {
  std::vector<ClusterId> former = known_clusters(*clusters.local().view->settings);
  std::erase_if(former, [&clusters](ClusterId cluster) { return clusters.find(cluster) != nullptr; });
  return former;
}

std::vector<ClusterId> clusters_left_out(LinkedClusters& clusters, bool replicated) {
  return replicated && !clusters.all().empty() ? formerly_linked(clusters) : std::vector{kEveryCluster};
}

}  // namespace

Settings initial_removal_records(LinkedClusters& clusters) {
  return kindred::initial_removal_records(clusters.local(), formerly_linked(clusters));
}

void record_earlier_removals(LinkedClusters& clusters) {
  clusters.local().view.when_ready([&clusters](const Status& ready) {
    if (!ready || !has_unrecorded_removals(*clusters.local().view)) return;
    spread_settings(clusters.local(), initial_removal_records(clusters)).then([](const Status&) {});  // Gossip retries.
  });
}

Async<Ok> record_removal(LinkedClusters& clusters, const Removal& removal, bool replicated) {
  ShardContext& shard = clusters.local();
  return spread_settings(shard, removal_records(*shard.view, removal, clusters_left_out(clusters, replicated)));
}

}  // namespace kindred::replication
