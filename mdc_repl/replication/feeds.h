#pragma once

#include <map>
#include <memory>

#include "mdc_repl/replication/intake.h"
#include "mdc_repl/replication/status.h"
#include "node/repair/reindexer.h"

namespace kindred::replication {

// Within a cluster: how a shard stands with each destination.
struct GetFeedFigures {
  static constexpr MessageKind kKind{80};
  using Reply = std::map<ClusterId, FeedFigures>;
};

// Within a cluster: has a shard compare with a destination and empty its outbox, and answers when it has.
struct SyncFeed {
  static constexpr MessageKind kKind{81};
  using Reply = SyncSummary;

  ClusterId cluster{};
  bool every_arc = false;  // See ClusterComparison::compare().
  bool revive_deleted = false;
};

// All that one shard sends to other clusters. Each destination has a feed of its own, with its own entries in the
// outbox, its own rate and its own back-off.
class Feeds {
 public:
  Feeds(LinkedClusters& clusters, Store& store, Outbox& outbox, Replica& replica, Intake& intake,
        const Reindexer& reindexer);
  ~Feeds();

 private:
  class Feed;

  void refresh();
  void sync(const SyncFeed& request, const Callback<SyncSummary>& reply);
  void note_write(const ObjectKey& key, const OpenCopy& copy, ClusterId origin);

  LinkedClusters& clusters_;
  Store& store_;
  Outbox& outbox_;
  Intake& intake_;
  const Reindexer& reindexer_;
  std::map<ClusterId, std::unique_ptr<Feed>> feeds_;  // One stays, idle, after its link has been removed.
};

}  // namespace kindred::replication
