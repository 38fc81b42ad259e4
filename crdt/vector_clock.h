#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace kindred {

// Who made a write. Random, and used only while its store holds every write that it has made.
enum class ActorId : std::uint64_t {};

// Names one write for ever. An actor's counter starts at 1 and rises across all keys.
struct Dot {
  ActorId actor{};
  std::uint64_t counter = 0;

  auto operator<=>(const Dot&) const = default;
};

// The writes to one key that have been seen: for each actor, all up to a counter.
struct VectorClock {
  std::vector<Dot> latest;  // Sorted, with one entry for each actor.

  [[nodiscard]] std::uint64_t counter_of(ActorId actor) const;
  [[nodiscard]] bool covers(Dot dot) const { return dot.counter <= counter_of(dot.actor); }
  [[nodiscard]] bool covers(const VectorClock& other) const;

  void add(Dot dot);
  void join(const VectorClock& other);

  // Stops covering `dot`, and with it the later writes of its actor.
  void retreat_before(Dot dot);

  [[nodiscard]] bool well_formed() const;
  bool operator==(const VectorClock&) const = default;
};

}  // namespace kindred
