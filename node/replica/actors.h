#pragma once

#include "crdt/vector_clock.h"
#include "ring/layout.h"

// An actor's id shows which node made it: 40 bits are random, and 24 are a hash of those and the node's id. So a
// cluster can tell that it once held a write, without keeping a list of its actors.
namespace kindred {

[[nodiscard]] ActorId new_actor(NodeId node, std::uint64_t random);

// Also true for one in 16 million of the actors that other nodes made.
[[nodiscard]] bool is_actor_of(NodeId node, ActorId actor);

}  // namespace kindred
