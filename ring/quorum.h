#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace kindred {

[[nodiscard]] constexpr std::size_t majority_of(std::size_t count) { return count / 2 + 1; }

// Counts of nodes. Each shrinks to fit where a key has fewer owners than that.
struct ReadQuorum {
  std::uint32_t r = 2;
  std::uint32_t pr = 0;             // Owners that must really answer.
  std::uint32_t node_confirms = 0;  // Nodes, stand-ins included, that must really answer.
  bool notfound_ok = true;          // If false, "not found" waits for every reachable owner.
  bool sloppy = true;               // If false, nobody stands in and `r` does not shrink for unreachable owners.

  auto operator<=>(const ReadQuorum&) const = default;
};

// Every acknowledgement is durable, so `w` serves for both of Riak's w and dw.
struct WriteQuorum {
  std::uint32_t w = 2;
  std::uint32_t pw = 0;
  std::uint32_t node_confirms = 0;
  bool sloppy = true;
  std::uint32_t least_w = 0;  // How far `w` may shrink when too few nodes can be reached.

  bool operator==(const WriteQuorum&) const = default;
};

}  // namespace kindred
