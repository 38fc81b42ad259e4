#include "node/replica/sibling_valve.h"

#include <algorithm>

#include "crdt/chat/gzip.h"
#include "crdt/chat/kinds.h"

namespace kindred {
namespace {

// The merge runs on the shard's loop, so one write unzips about this much and leaves the rest to later ones.
constexpr std::size_t kUnzippedPerWrite = 16 * kMiB;

bool is_crowded(const Object& object, const Limits& limits) {
  return 4 * object.siblings.size() > 3 * std::size_t{limits.max_siblings} ||
         4 * object.size() > 3 * limits.max_object_bytes;
}

struct Merge {
  chat::Document document;
  std::vector<Dot> dots;
  Sibling result;  // With the metadata of the last written, and the latest expiry.
  std::size_t unzipped = 0;

  void take(const chat::Format& format, const Sibling& sibling) {
    const std::size_t limit = chat::DocumentLimits().max_bytes;
    Result<std::string> json = chat::gunzip(sibling.content.value, limit);
    if (!json) {
      if (json.error().code == ErrorCode::too_large) unzipped += limit;
      return;
    }
    unzipped += json->size();
    Result<chat::Document> read = chat::from_json(format, *std::move(json));
    if (!read) return;
    document.merge(*std::move(read));
    const auto expires = std::max(sibling.expires.value_or(WallTime::max()),
                                  dots.empty() ? WallTime::min() : result.expires.value_or(WallTime::max()));
    if (dots.empty() || sibling.written > result.written) result = sibling;
    result.expires = expires == WallTime::max() ? std::nullopt : std::optional(expires);
    dots.push_back(sibling.dot);
  }
};

}  // namespace

void merge_if_crowded(std::string_view kind, const VectorClock& earlier, const Issuer& issuer, Object& object) {
  const chat::Format* format = chat::format_named(kind);
  if (format == nullptr || !is_crowded(object, issuer.limits)) return;

  // Smallest first, so that one huge sibling cannot use up every write's share.
  std::vector<const Sibling*> candidates;
  for (const Sibling& sibling : object.siblings) {
    if (earlier.covers(sibling.dot) && !sibling.is_tombstone(issuer.now)) candidates.push_back(&sibling);
  }
  std::ranges::stable_sort(candidates, {}, [](const Sibling* sibling) { return sibling->content.value.size(); });
  Merge merge;
  for (const Sibling* sibling : candidates) {
    if (merge.unzipped < kUnzippedPerWrite) merge.take(*format, *sibling);
  }
  if (merge.dots.size() < 2) return;
  Result<std::string> value = chat::encode(*format, merge.document);
  if (!value) return;

  // The clock goes on covering the siblings that are taken out, which is how other replicas learn to drop them.
  std::erase_if(object.siblings,
                [&](const Sibling& sibling) { return std::ranges::count(merge.dots, sibling.dot) > 0; });
  merge.result.dot = issuer.next_dot(object.clock);
  merge.result.content.value = *std::move(value);
  object.put({}, {std::move(merge.result)});
}

}  // namespace kindred
