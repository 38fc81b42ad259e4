#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace kindred {

// The arcs that a node is still receiving, for a move or to refill.
struct TransferStatus {
  std::uint64_t arcs_left = 0;
  std::uint64_t arcs_total = 0;
  std::uint64_t bytes = 0;  // Received so far.
  std::optional<Duration> time_left;
  std::vector<std::string> waiting_for;  // Members that it cannot finish without.
};

}  // namespace kindred
