#pragma once

#include <bit>
#include <map>
#include <string>

#include "ring/key.h"

namespace kindred {

// A set of arcs, in a form that can be stored and sent.
struct ArcSet {
  std::string bits;  // Arc n is bit n % 8 of byte n / 8. Missing bytes are zero.

  [[nodiscard]] static ArcSet all() { return {std::string(kArcCount / 8, '\xff')}; }

  [[nodiscard]] bool contains(Arc arc) const { return arc / 8U < bits.size() && (bits[arc / 8] & mask(arc)) != 0; }
  [[nodiscard]] bool empty() const { return bits.find_first_not_of('\0') == std::string::npos; }
  [[nodiscard]] std::size_t size() const {
    std::size_t count = 0;
    for (const char byte : bits) count += std::popcount(static_cast<unsigned char>(byte));
    return count;
  }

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
  bool operator==(const ArcSet&) const = default;
};

// A set of arcs for each n_val, since keys of one arc have other owners if they have another number of copies.
struct ArcsByCopies {
  std::map<std::uint32_t, ArcSet> sets;  // None is empty.

  [[nodiscard]] bool contains(Arc arc, std::uint32_t copies) const {
    const auto set = sets.find(copies);
    return set != sets.end() && set->second.contains(arc);
  }
  [[nodiscard]] bool empty() const { return sets.empty(); }

  // The arcs that it has for any n_val.
  [[nodiscard]] ArcSet arcs() const {
    ArcSet all;
    for (const auto& [copies, set] : sets) all.merge(set);
    return all;
  }

  void insert(Arc arc, std::uint32_t copies) { sets[copies].insert(arc); }
  void merge(const ArcsByCopies& other) {
    for (const auto& [copies, set] : other.sets) sets[copies].merge(set);
  }

  // Keeps the pairs for which `wanted(arc, copies)` holds.
  void keep_if(auto wanted) {
    for (auto& [copies, set] : sets) {
      for (Arc arc = 0; arc < kArcCount; ++arc) {
        if (set.contains(arc) && !wanted(arc, copies)) set.erase(arc);
      }
    }
    std::erase_if(sets, [](const auto& entry) { return entry.second.empty(); });
  }

  bool operator==(const ArcsByCopies&) const = default;
};

}  // namespace kindred
