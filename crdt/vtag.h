#pragma once

#include <string>

#include "crdt/vector_clock.h"

namespace kindred {

// What clients call the sibling with this dot. It is safe in a URL and in a header.
[[nodiscard]] std::string vtag_of(Dot dot);

}  // namespace kindred
