#include "server/shards.h"

#include <algorithm>

#include "host/cores.h"

namespace kindred {

std::uint32_t default_loops(std::uint32_t nodes) { return std::clamp(allowed_cores() / nodes, 1U, kMostLoops); }

std::uint32_t default_stores(const NodeOptions& options) {
  constexpr std::uint64_t kLeastForAStore = 128 * kMiB;
  return static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(options.memory_bytes / kLeastForAStore, 1, options.loops));
}

}  // namespace kindred
