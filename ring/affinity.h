#pragma once

#include <cstdint>

#include "ring/layout.h"

namespace kindred {

// A number that looks random but depends only on its arguments. Breaking ties by it spreads a seat's co-owners and
// stand-ins over all the other seats.
[[nodiscard]] std::uint64_t affinity(Arc arc, Seat seat);

}  // namespace kindred
