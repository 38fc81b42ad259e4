#pragma once

#include "mdc_repl/replication/linked_clusters.h"
#include "node/repair/horizon.h"
#include "node/repair/settlement.h"

// How a cluster that wants to remove tombstones hears from all the clusters that an old value could come from: those
// that it is linked with, theirs, and so on. Each answers for itself and passes the question on.
namespace kindred::replication {

// A cluster's configuration version and links. A round counts only if none has changed since it began.
struct ClusterLinks {
  std::uint64_t config_version = 0;
  std::vector<ClusterId> linked;
  std::vector<ClusterId> destinations;

  bool operator==(const ClusterLinks&) const = default;
};

using Topology = std::map<ClusterId, ClusterLinks>;

enum class SettlementStep : std::uint8_t {
  topology,  // Give your ClusterLinks.
  examine,   // Where the asker's writes arrive, every owner must have the tombstones. Elsewhere none may have the keys.
  report_strays,  // As collect_stray_reports().
  remove,         // Where the asker's writes arrive.
};

struct SettlementReply {
  Topology topology;
  std::vector<std::uint32_t> deferred;  // Positions among the keys.
  StrayReport report;
};

struct SettlementRequest {
  static constexpr MessageKind kKind{73};
  using Reply = SettlementReply;

  SettlementStep step{};
  ClusterId asker{};
  std::vector<ClusterId> visited;  // Or about to be.
  Topology topology;
  std::vector<DeadKey> keys;
  std::vector<std::vector<Dot>> dots;  // Of each key's tombstones.
  Removal removal;                     // For the last step.

  [[nodiscard]] bool well_formed() const { return step <= SettlementStep::remove && keys.size() == dots.size(); }
};

// Does this cluster's part, unless it is the asker, and has the linked clusters that were not visited yet do theirs.
Async<SettlementReply> ask_linked_clusters(LinkedClusters& clusters, SettlementRequest request);

// Makes the shard answer these requests, and look at its store for them.
void serve_settlement_requests(LinkedClusters& clusters, Store& store);

}  // namespace kindred::replication
