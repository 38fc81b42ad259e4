#include "node/store/summaries.h"

#include <algorithm>
#include <utility>

#include "node/store/rows.h"
#include "proto/codec.h"

namespace kindred {

Summary& Summary::operator+=(const Summary& other) {
  digest ^= other.digest;
  live += other.live;
  dead += other.dead;
  lost += other.lost;
  return *this;
}

bool Summaries::load(std::string_view name, std::string_view value) {
  RowParts parts(name);
  const std::uint64_t arc = parts.number(2);
  const Group group{static_cast<std::uint8_t>(parts.number(1)), parts.number(1) != 0};
  const Result<Summary> summary = codec::decode<Summary>(value);
  if (!summary || arc >= kArcCount) return false;
  arcs_[arc].push_back({group, *summary});
  return true;
}

void Summaries::add(Arc arc, const ObjectHeader& header, bool live) {
  change(arc, header.version.group,
         {header.version.digest, live ? 1U : 0U, live ? 0U : 1U, header.listing.lost ? 1U : 0U});
}

void Summaries::remove(Arc arc, const ObjectHeader& header, bool live) {
  constexpr std::uint64_t kMinusOne = UINT64_MAX;
  change(arc, header.version.group,
         {header.version.digest, live ? kMinusOne : 0, live ? 0 : kMinusOne, header.listing.lost ? kMinusOne : 0});
}

void Summaries::change(Arc arc, Group group, const Summary& difference) {
  std::vector<Entry>& entries = arcs_[arc];
  auto entry = std::find_if(entries.begin(), entries.end(), [group](const Entry& e) { return e.group == group; });
  if (entry == entries.end()) entry = entries.insert(entry, {group, {}});
  entry->summary += difference;
  entry->changed = true;
}

void Summaries::save(Arc arc, const PutRow& put) {
  for (Entry& entry : arcs_[arc]) {
    if (!std::exchange(entry.changed, false)) continue;
    const Group group = entry.group;
    put(RowName(Table::summary).number(arc, 2).number(group.copies, 1).number(group.replicated ? 1 : 0, 1).tail(),
        codec::encode(entry.summary));
  }
}

Summary Summaries::of(Arc arc, std::uint32_t fewest, std::uint32_t most) const {
  Summary sum;
  for (const Entry& entry : arcs_[arc]) {
    if (entry.group.copies >= fewest && entry.group.copies <= most) sum += entry.summary;
  }
  return sum;
}

Summary Summaries::replicated(Arc arc, std::uint32_t fewest) const {
  Summary sum;
  for (const Entry& entry : arcs_[arc]) {
    if (entry.group.replicated && entry.group.copies >= fewest) sum += entry.summary;
  }
  return sum;
}

Summary Summaries::total() const {
  Summary sum;
  for (const std::vector<Entry>& entries : arcs_) {
    for (const Entry& entry : entries) sum += entry.summary;
  }
  return sum;
}

}  // namespace kindred
