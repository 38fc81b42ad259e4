#pragma once

#include <string>

#include "ring/key.h"

namespace kindred {

// A set of arcs, in a form that can be stored and sent.
struct ArcSet {
  std::string bits;  // Arc n is bit n % 8 of byte n / 8. Missing bytes are zero.

  [[nodiscard]] static ArcSet all() { return {std::string(kArcCount / 8, '\xff')}; }

  [[nodiscard]] bool contains(Arc arc) const { return arc / 8U < bits.size() && (bits[arc / 8] & mask(arc)) != 0; }
  [[nodiscard]] bool empty() const { return bits.find_first_not_of('\0') == std::string::npos; }

  void insert(Arc arc) {
    bits.resize(kArcCount / 8);
    bits[arc / 8] = static_cast<char>(bits[arc / 8] | mask(arc));
  }
  void merge(const ArcSet& other) {
    for (Arc arc = 0; arc < kArcCount; ++arc) {
      if (other.contains(arc)) insert(arc);
    }
  }
  void erase(Arc arc) {
    if (contains(arc)) bits[arc / 8] = static_cast<char>(bits[arc / 8] ^ mask(arc));
  }

  [[nodiscard]] static int mask(Arc arc) { return 1 << (arc % 8); }
};

}  // namespace kindred
