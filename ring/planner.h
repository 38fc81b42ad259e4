#pragma once

#include <span>
#include <string>

#include "ring/layout.h"

namespace kindred {

struct SeatInZone {
  Seat seat{};
  std::string zone;  // Empty for none.
};

// An even layout over `seats`, which must not be empty, that differs from `from` as little as it can. Any first n
// owners of an arc are in distinct zones as far as there are zones. `from` is empty for a new cluster. The same
// arguments give the same layout on every machine.
[[nodiscard]] Layout plan_layout(const Layout& from, std::span<const SeatInZone> seats);

// `from` with the newcomer in each of the places that `old_seat` had.
[[nodiscard]] Layout with_seat_replaced(const Layout& from, Seat old_seat, Seat newcomer);

// How many copies of arcs must be sent to go from one layout to the other, for a bucket with this many copies.
[[nodiscard]] std::size_t copies_to_move(const Layout& from, const Layout& to, std::size_t copies);

// How many arcs a seat owns, for a bucket with this many copies.
[[nodiscard]] std::size_t arcs_owned(const Layout& layout, Seat seat, std::size_t copies);

}  // namespace kindred
