#pragma once

#include <memory>

#include "node/store/versions.h"

namespace kindred {

// Somewhere that a shard's copies are sent by the outbox or the comparison: another member, or another cluster.
class Destination {
 public:
  virtual ~Destination() = default;

  // Gives the positions of the versions that it lacks. It holds the others durably.
  virtual void offer(Arc arc, std::vector<VersionId> versions, Callback<std::vector<std::uint32_t>> done) = 0;

  // Merges an encoded object there, and answers once that is durable.
  virtual void deliver(const ObjectKey& key, std::string_view object, Callback<Ok> done) = 0;
};

[[nodiscard]] std::shared_ptr<Destination> member_as_destination(ShardContext& shard, NodeId member,
                                                                 Durability durability = Durability::configured);

// Makes this shard answer other members' offers.
void serve_offers(ShardContext& shard, Store& store);

}  // namespace kindred
