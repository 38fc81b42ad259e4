#pragma once

#include <cstdint>

#include "node/view/options.h"

// How many loops and stores a node has unless it is told.
namespace kindred {

inline constexpr std::uint32_t kMostLoops = 64;

// For each of `nodes` that share this machine.
[[nodiscard]] std::uint32_t default_loops(std::uint32_t nodes = 1);

// For a new data folder: one for each loop, as far as the memory gives each a useful share.
[[nodiscard]] std::uint32_t default_stores(const NodeOptions& options);

}  // namespace kindred
