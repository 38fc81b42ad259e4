#include "chat/changes.h"

namespace kindred::chat {

bool depends_on_fresh_copy(const Document& before, const Document& after, WallTime now) {
  constexpr Duration kFurthestAhead = std::chrono::minutes(1);  // Later times were written by a wrong clock.
  return before.latest > now + kFurthestAhead || (before.entries == after.entries && before.members == after.members);
}

void keep_only_changes(const Document& before, Document& after) {
  const auto unchanged_in = [](const auto& earlier) {
    return [&earlier](const auto& part) {
      const auto found = earlier.find(part.first);
      return found != earlier.end() && found->second == part.second;
    };
  };
  std::erase_if(after.entries, unchanged_in(before.entries));
  std::erase_if(after.members, unchanged_in(before.members));
}

}  // namespace kindred::chat
