// Reading and writing a store's objects. store_upkeep.cc opens it and deals with damage.
#include "node/storage/store.h"

#include <algorithm>

#include "node/cluster/stored_properties.h"
#include "proto/codec.h"

namespace kindred {
namespace {

std::string object_row(const ObjectKey& key, bool live) { return RowName(live ? Table::live : Table::dead).key(key); }

std::string version_row(const ObjectKey& key, Arc arc) {
  return RowName(Table::version).number(arc, 2).number(hash_of(key), 8).key(key);
}

std::string expiry_row(const ObjectKey& key, WallTime time) {
  return RowName(Table::expiry).number(time.time_since_epoch().count(), 8).key(key);
}

void for_each_index_row(const ObjectKey& key, const Object& object, WallTime now, auto visit) {
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    for (const IndexEntry& entry : sibling.content.indexes) {
      visit(RowName(Table::index).bucket(key.bucket).part(entry.name).term(entry.name, entry.term).tail(key.name),
            entry);
    }
  }
}

Listing listing_of(const Object& object, WallTime now) {
  Listing listing{.several_siblings = object.siblings.size() > 1};
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.expires || sibling.is_tombstone(now)) continue;
    listing.next_expiry = std::min(listing.next_expiry.value_or(WallTime::max()), *sibling.expires);
  }
  return listing;
}

Error malformed(const ObjectKey& key) {
  return {ErrorCode::damaged, "the stored copy of " + describe(key) + " is malformed"};
}

}  // namespace

Result<std::optional<StoredCopy>> Store::load(const ObjectKey& key) {
  if (halted_) return *halted_;
  for (const bool live : {true, false}) {
    if (!live && summaries_.of(shard_.view->config->arc_of(key), 1, kMaxCopies).dead == 0) break;
    const Result<std::optional<std::string_view>> row = database_->get(object_row(key, live));
    if (!row) return row.error();
    if (!*row) continue;
    const Result<ObjectValue> value = codec::decode<ObjectValue>(**row);
    if (!value) return malformed(key);
    return std::optional(StoredCopy{value->header, live, value->object});
  }
  return std::optional<StoredCopy>();
}

Result<OpenCopy> Store::open_copy(const ObjectKey& key) {
  const Result<std::optional<StoredCopy>> stored = load(key);
  if (!stored) return stored.error();
  if (!*stored) return OpenCopy{};
  Result<Object> object = codec::decode<Object>((*stored)->object);
  if (!object) return malformed(key);
  OpenCopy copy{(*stored)->header, (*stored)->live, (*stored)->object.size(), {}, std::move(*object)};
  for_each_index_row(key, copy.object, copy.header->filed_at,
                     [&copy](std::string row, const IndexEntry&) { copy.index_rows.push_back(std::move(row)); });
  return copy;
}

void Store::save(const ObjectKey& key, const OpenCopy& copy) { save(key, copy, codec::encode(copy.object)); }

void Store::save(const ObjectKey& key, const OpenCopy& copy, std::string_view encoded) {
  const WallTime now = shard_.earliest_time();
  const Arc arc = shard_.view->config->arc_of(key);
  const bool forget = copy.object.siblings.empty();
  const bool live = copy.object.has_live_sibling(now);
  if (copy.header) unfile(key, arc, copy, forget, live);
  if (forget) return summaries_.save(*database_, arc);

  const ObjectHeader header{{digest_of(key, copy.object), group_of(key.bucket)}, now, listing_of(copy.object, now)};
  database_->put(object_row(key, live), codec::encode(ObjectValue{header, encoded}));
  database_->put(version_row(key, arc), codec::encode(header.version));
  summaries_.add(arc, header.version, live);
  summaries_.save(*database_, arc);
  if (header.listing.next_expiry) database_->put(expiry_row(key, *header.listing.next_expiry), "");
  for_each_index_row(key, copy.object, now, [&](std::string row, const IndexEntry& entry) {
    database_->put(std::move(row), codec::encode(IndexValue{entry.term, header.listing}));
  });
}

// Erasing a row and putting it again in one commit is just the put.
void Store::unfile(const ObjectKey& key, Arc arc, const OpenCopy& copy, bool forget, bool live) {
  summaries_.remove(arc, copy.header->version, copy.live);
  database_->note_replaced(copy.stored_bytes);
  if (forget || live != copy.live) database_->erase(object_row(key, copy.live));
  if (forget) database_->erase(version_row(key, arc));
  if (copy.header->listing.next_expiry) database_->erase(expiry_row(key, *copy.header->listing.next_expiry));
  for (const std::string& row : copy.index_rows) database_->erase(row);
}

Status Store::refile(const ObjectKey& key) {
  if (Status room = database_->has_room(); !room) return room;
  const Result<OpenCopy> copy = open_copy(key);
  if (!copy) return copy.error();
  save(key, *copy);
  return Ok{};
}

Group Store::group_of(const BucketId& bucket) {
  constexpr std::size_t kCachedBuckets = 4096;
  if (const auto cached = groups_.find(bucket); cached != groups_.end()) return cached->second;
  if (groups_.size() >= kCachedBuckets) groups_.clear();
  const auto copies = static_cast<std::uint8_t>(shard_.view->config->placement.copies.of(bucket));
  return groups_[bucket] = {copies, is_replicated(*shard_.view, bucket)};
}

std::vector<Arc> arcs_of(const ShardContext& shard) {
  std::vector<Arc> arcs;
  for (std::size_t arc = shard.index; arc < kArcCount; arc += shard.shard_count) arcs.push_back(static_cast<Arc>(arc));
  return arcs;
}

}  // namespace kindred
