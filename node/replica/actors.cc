#include "node/replica/actors.h"

#include <endian.h>
#include <xxhash.h>

namespace kindred {

ActorId new_actor(NodeId node, std::uint64_t random) {
  constexpr std::uint64_t kNodeBits = (1U << 24) - 1;
  const std::uint64_t kept = random & ~kNodeBits;
  const std::uint64_t bytes = htole64(kept);
  return ActorId{kept | (XXH3_64bits_withSeed(&bytes, sizeof bytes, static_cast<std::uint64_t>(node)) & kNodeBits)};
}

bool is_actor_of(NodeId node, ActorId actor) { return new_actor(node, static_cast<std::uint64_t>(actor)) == actor; }

}  // namespace kindred
