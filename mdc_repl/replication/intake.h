#pragma once

#include "mdc_repl/replication/linked_clusters.h"
#include "node/coordinator/context.h"
#include "node/coordinator/requests.h"
#include "node/replica/replica.h"

namespace kindred::replication {

struct ShippedObject {
  ObjectKey key;
  std::string object;  // Encoded.
};

// An object that the destination will not take until an operator has changed something.
struct Rejection {
  std::uint32_t position = 0;
  std::string reason;
};

// Objects for the shard of one of their owners. Answered once all but the rejected are durable on a majority of
// their owners, or on all of those that are up.
struct Shipment {
  static constexpr MessageKind kKind{70};
  using Reply = std::vector<Rejection>;

  std::vector<ShippedObject> objects;
  bool revive_deleted = false;  // See screen().
};

// The keys of an arc that are replicated and have at least so many copies.
struct ArcScope {
  Arc arc = 0;
  std::uint32_t fewest_copies = 1;

  [[nodiscard]] bool well_formed() const { return arc < kArcCount; }
};

struct GetDigests {
  static constexpr MessageKind kKind{71};
  using Reply = std::vector<std::uint64_t>;

  std::vector<ArcScope> scopes;
};

// A destination's shard, as its sources use it: it gives digests, answers offers and merges shipments.
//
// A shipped object is merged at once, or within kLongestHold if it has to be screened, and only ever by owners. It
// never waits in a queue or on a stand-in, where an old value could outlast the removal of its tombstone.
class Intake {
 public:
  Intake(LinkedClusters& clusters, Store& store, Replica& replica);

  // `values` are the dots and times of siblings that a destination's node holds. Writes a tombstone for those that were
  // deleted here. Gives true if it did or cannot tell yet, so that the key must be checked again.
  void delete_again(NodeId holder, const ObjectKey& key, Object values, const Callback<bool>& done);

 private:
  using Refused = std::optional<std::string>;  // The reason, if so.

  void take(NodeId from, Shipment shipment, const Callback<std::vector<Rejection>>& reply);
  void admit(const ClusterConfig& source, ShippedObject shipped, bool revive, const Callback<Refused>& done);
  void screen_and_merge(const ClusterConfig& source, const ObjectKey& key, Object object,
                        const Callback<Refused>& done);

  // Hands `next` this store's outline of the key, or `done` a failure.
  template <typename T>
  void with_outline(const ObjectKey& key, const Callback<T>& done, std::function<void(const Object&)> next);

  void merge(ObjectKey key, Object object, ClusterId origin, const Callback<Refused>& done);
  Result<Object> inspect(const ClusterConfig& source, const ShippedObject& shipped);
  [[nodiscard]] Result<WriteQuorum> quorum_for(const ObjectKey& key) const;

  ShardContext& shard_;
  LinkedClusters& clusters_;
  Store& store_;
  Replica& replica_;
  CoordinatorContext writes_{shard_, &replica_};
};

}  // namespace kindred::replication
