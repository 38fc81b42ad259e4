#pragma once

#include "mdc_repl/replication/cluster_gossip.h"

// Adding, removing and pausing links, as replication.h describes it. Used on the first shard's loop.
namespace kindred::replication {

Async<Ok> add_link(LinkedClusters& clusters, ClusterGossip& gossip, std::string name, std::string address,
                   std::uint64_t bytes_per_second);
void remove_link(LinkedClusters& clusters, const std::string& name, Callback<Ok> done);
void set_link_paused(LinkedClusters& clusters, const std::string& name, bool paused, Callback<Ok> done);

}  // namespace kindred::replication
