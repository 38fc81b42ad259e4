#pragma once

#include "node/repair/destination.h"
#include "node/repair/throttle.h"
#include "node/store/outbox.h"

namespace kindred {

struct Sent {
  std::uint64_t objects = 0;
  std::uint64_t object_bytes = 0;
  std::uint64_t digest_bytes = 0;
  bool complete = true;  // False if it stopped at its deadline.
  std::optional<ObjectKey> last_key;

  Sent& operator+=(const Sent& more);
};

// Sends a shard's copies to one destination, no faster than a throttle allows. Handoff, repair, moves and
// replication all send this way. It is a handle: a copy of it travels with the work, which may outlive it.
struct Sender {
  using KeyFilter = std::function<bool(const ObjectKey&)>;

  ShardContext& shard;
  Store& store;
  Throttle& throttle;
  std::shared_ptr<Destination> destination;
  Instant deadline = Instant::max();

  // Sends each key's state as it is when its turn comes. A key that is gone is passed over.
  Async<Sent> push(std::vector<ObjectKey> keys) const;

  // Offers these versions of one arc, and pushes the keys that the destination lacks.
  Async<Sent> reconcile(Arc arc, std::vector<KeyVersion> versions) const;

  // Reconciles all of an arc's keys that are `wanted`.
  Async<Sent> reconcile_arc(Arc arc, KeyFilter wanted) const;

  // One pass over what the outbox owes to `name`. Entries that are no longer `wanted` are cleared unsent.
  Async<Sent> drain(Outbox& outbox, std::string name, KeyFilter wanted) const;
};

}  // namespace kindred
