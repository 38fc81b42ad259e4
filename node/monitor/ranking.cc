#include "node/monitor/ranking.h"

#include <algorithm>

#include "node/view/stored_properties.h"

namespace kindred {

void Ranking::admit(const ObjectKey& key, std::uint64_t measure) {
  auto entry = std::ranges::find(keys, key, &RankedKey::key);
  if (entry == keys.end()) {
    if (keys.size() < kKeysNamed) keys.emplace_back();
    entry = keys.end() - 1;
    entry->key = key;
  }
  entry->measure = std::max(entry->measure, measure);
  for (; entry != keys.begin() && entry[-1].measure < entry->measure; --entry) std::iter_swap(entry - 1, entry);
}

void Outliers::offer(const ObjectKey& key, const Object& object) {
  if (key.bucket.type == kInternalType) return;  // No request can name it, so nobody could act on it.
  if (const std::size_t bytes = object.size(); bytes > 0) largest.offer(key, bytes);
  if (object.siblings.size() > 1) most_siblings.offer(key, object.siblings.size());
}

void Outliers::merge(const Outliers& other) {
  for (const auto& [key, bytes] : other.largest.keys) largest.offer(key, bytes);
  for (const auto& [key, siblings] : other.most_siblings.keys) most_siblings.offer(key, siblings);
  for (const auto& [key, siblings] : other.unreadable.keys) unreadable.offer(key, siblings);
}

}  // namespace kindred
