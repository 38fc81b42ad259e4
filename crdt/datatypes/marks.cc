#include "crdt/datatypes/marks.h"

#include <algorithm>

namespace kindred::datatypes {

bool exists(const Part& part) {
  return !part.marks.empty() || std::ranges::any_of(part.parts, [](const auto& entry) { return exists(entry.second); });
}

std::int64_t total_of(const Part& counter) {
  __int128 total = 0;
  for (const Mark& mark : counter.marks) total += mark.number;
  return static_cast<std::int64_t>(std::clamp<__int128>(total, INT64_MIN, INT64_MAX));
}

void drop_marks(Part& part, const VectorClock& covered) {
  std::erase_if(part.marks, [&](const Mark& mark) { return covered.covers(mark.dot); });
  for (auto& [field, inner] : part.parts) drop_marks(inner, covered);
}

void settle(Part& part, const VectorClock& seen) {
  if (!part.removed_ahead.latest.empty()) {
    drop_marks(part, part.removed_ahead);
    std::erase_if(part.removed_ahead.latest, [&](Dot dot) { return seen.covers(dot); });
  }
  for (auto entry = part.parts.begin(); entry != part.parts.end();) {
    settle(entry->second, seen);
    entry = entry->second == Part{} ? part.parts.erase(entry) : std::next(entry);
  }
}

}  // namespace kindred::datatypes
