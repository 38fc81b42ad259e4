#include "ring/affinity.h"

#include <xxhash.h>

namespace kindred {

std::uint64_t affinity(Arc arc, Seat seat) {
  return XXH3_64bits_withSeed(nullptr, 0, static_cast<std::uint64_t>(seat) * kArcCount + arc);
}

}  // namespace kindred
