#pragma once

#include "base/result.h"
#include "node/options.h"
#include "node/replica/mutation.h"
#include "ring/key.h"

namespace kindred {

// What a write takes from the replica that applies it.
struct Issuer {
  ActorId actor{};
  std::uint64_t& counter;  // The last that this actor used, on any key.
  WallTime now;            // At the earliest, which decides what has expired.
  const Limits& limits;
  WallTime latest;  // The time at the latest, which stamps the write.

  [[nodiscard]] Dot next_dot(const VectorClock& seen) const;
};

// Applies a client's write to a replica's object. After an error the object must be thrown away.
Status apply(const ObjectKey& key, Mutation mutation, const Issuer& issuer, Object& object);

}  // namespace kindred
