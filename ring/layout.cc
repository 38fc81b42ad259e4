#include "ring/layout.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ring/affinity.h"

namespace kindred {

std::span<const Seat> Layout::owners(Arc arc, std::size_t copies) const {
  return std::span(table).subspan(arc * width(), std::min(copies, width()));
}

std::vector<Seat> Layout::preference_list(Arc arc) const {
  const std::span<const Seat> first = owners(arc);
  std::vector<std::pair<std::uint64_t, Seat>> others;
  for (const Seat seat : seats) {
    if (std::find(first.begin(), first.end(), seat) == first.end()) others.emplace_back(affinity(arc, seat), seat);
  }
  std::sort(others.begin(), others.end());

  std::vector<Seat> list(first.begin(), first.end());
  for (const auto& [rank, seat] : others) list.push_back(seat);
  return list;
}

bool Layout::well_formed() const {
  if (table.size() != kArcCount * std::min(seats.size(), kMaxCopies)) return false;
  if (std::adjacent_find(seats.begin(), seats.end(), std::greater_equal()) != seats.end()) return false;
  for (Arc arc = 0; arc < kArcCount; ++arc) {
    const std::span<const Seat> row = owners(arc);
    for (const Seat seat : row) {
      if (!std::binary_search(seats.begin(), seats.end(), seat)) return false;
      if (std::count(row.begin(), row.end(), seat) > 1) return false;
    }
  }
  return true;
}

}  // namespace kindred
