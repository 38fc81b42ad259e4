#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ring/key.h"

namespace kindred {

// A node is this random number, not its name or address.
enum class NodeId : std::uint64_t {};

// A member's place in layouts. A wiped member comes back with a new id and the same seat.
enum class Seat : std::uint16_t {};

inline constexpr std::size_t kMaxCopies = 5;
inline constexpr std::size_t kDefaultCopies = 3;

// Gives each arc an ordered list of distinct owners. A bucket uses the first `n_val` of them.
struct Layout {
  std::vector<Seat> seats;  // Sorted.
  std::vector<Seat> table;  // kArcCount rows of width() owners.

  // How many owners an arc has: kMaxCopies, or every seat if there are fewer.
  [[nodiscard]] std::size_t width() const { return table.size() / kArcCount; }

  // Fewer than `copies` if the layout is narrower.
  [[nodiscard]] std::span<const Seat> owners(Arc arc, std::size_t copies = kMaxCopies) const;

  // Every seat: the arc's owners, then the others in the order in which they stand in.
  [[nodiscard]] std::vector<Seat> preference_list(Arc arc) const;

  [[nodiscard]] bool well_formed() const;
  bool operator==(const Layout&) const = default;
};

}  // namespace kindred
