#pragma once

#include "mdc_repl/replication/linked_clusters.h"
#include "node/repair/removal_records.h"

// Spreads the records of removed tombstones, which depend on the clusters that are linked or once were.
namespace kindred::replication {

[[nodiscard]] Settings initial_removal_records(LinkedClusters& clusters);

// If the data folder has unrecorded removals, spreads those records once the node is ready, ahead of any new link.
void record_earlier_removals(LinkedClusters& clusters);

// Answers once the members that are up have the records.
Async<Ok> record_removal(LinkedClusters& clusters, const Removal& removal, bool replicated);

}  // namespace kindred::replication
