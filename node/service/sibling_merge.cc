#include "node/service/sibling_merge.h"

#include <algorithm>

#include "chat/gzip.h"
#include "chat/kinds.h"
#include "node/service/lineage.h"

namespace kindred {
namespace {

// The merge runs on the shard's loop, so one write reads at most this much and leaves the rest to later ones.
constexpr std::size_t kBytesPerWrite = 2 * kMiB;

// Uses the size in the gzip trailer. Decompression stops if the data turns out to be larger.
std::size_t cost_of(const Sibling* sibling) {
  return sibling->content.value.size() + chat::claimed_size(sibling->content.value);
}

bool is_crowded(const Object& object, const Limits& limits) {
  return 4 * object.siblings.size() > 3 * std::size_t{limits.max_siblings} ||
         4 * object.size() > 3 * limits.max_object_bytes;
}

struct Merge {
  chat::Document document;
  Lineage lineage;
  std::vector<Dot> dots;
  Sibling result;  // With the metadata of the last written, and the latest expiry.

  void take(const chat::Format& format, const Sibling& sibling, const Erasure& erased, WallTime now) {
    const std::string& stored = sibling.content.value;
    Result<chat::Document> read = chat::decode(format, stored, {.max_bytes = chat::claimed_size(stored)});
    if (!read) return;
    const Lineage held = Lineage::of(sibling, format);
    held.drop_erased(*read, erased);
    const std::vector<PartId> parts = parts_of(format, *read);
    if (!chat::merge_into(format, document, *std::move(read))) return;
    lineage.succeed(held, erased, now);
    for (const PartId part : parts) {
      const auto origin = held.parts.find(part);
      lineage.parts.emplace(part, origin != held.parts.end() ? origin->second : sibling.dot);
    }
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
    if (earlier.covers(sibling.dot) && !sibling.is_tombstone(issuer.now) && !sibling.is_lost())
      candidates.push_back(&sibling);
  }
  std::ranges::stable_sort(candidates, {}, cost_of);
  Merge merge{.lineage = {std::string(kind)}};
  std::size_t spent = 0;
  for (const Sibling* sibling : candidates) {
    spent += cost_of(sibling);
    if (spent <= kBytesPerWrite) merge.take(*format, *sibling, object.erased, issuer.now);
  }
  if (merge.dots.size() < 2) return;
  Result<std::string> value = chat::encode(*format, merge.document);
  if (!value) return;

  // The clock goes on covering the siblings that are taken out, which is how other replicas learn to drop them.
  std::erase_if(object.siblings,
                [&](const Sibling& sibling) { return std::ranges::count(merge.dots, sibling.dot) > 0; });
  merge.result.dot = issuer.next_dot(object.clock);
  merge.result.content.value = *std::move(value);
  merge.result.content.content_encoding = "gzip";
  merge.result.lineage = merge.lineage.encode();
  object.put({}, {std::move(merge.result)});
}

}  // namespace kindred
