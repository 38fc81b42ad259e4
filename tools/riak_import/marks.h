#pragma once

#include <cstdint>

#include "crdt/vector_clock.h"

namespace kindred::riak_import {

// Keeps a hash in a key's clock, where it outlasts the clients' writes and deletes, and no client sees it. It is the
// low 40 bits of the counter of an actor that never writes. The bits above count the hashes that were kept before, so
// that the counter rises.
class Mark {
 public:
  explicit constexpr Mark(std::uint64_t actor) : actor_{actor} {}

  [[nodiscard]] bool is_in(const VectorClock& clock) const { return clock.counter_of(actor_) != 0; }

  [[nodiscard]] bool matches(const VectorClock& clock, std::uint64_t hash) const {
    return is_in(clock) && (clock.counter_of(actor_) & kHashBits) == (hash & kHashBits);
  }

  // The entry that puts `hash` in place of what the clock holds.
  [[nodiscard]] Dot replacing(const VectorClock& clock, std::uint64_t hash) const {
    return {actor_, ((clock.counter_of(actor_) | kHashBits) + 1) | (hash & kHashBits)};
  }

 private:
  static constexpr std::uint64_t kHashBits = (std::uint64_t{1} << 40) - 1;

  ActorId actor_;
};

// What the last import of a key found in Riak: its vclock, and the sum of its siblings' hashes.
inline constexpr Mark kVclockMark(0x7269616c);
inline constexpr Mark kSiblingsMark(0x7269616d);

}  // namespace kindred::riak_import
