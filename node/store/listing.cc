#include "node/store/listing.h"

#include "node/store/reading.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kListingBytes = kMiB;
constexpr std::size_t kBucketsInPage = 1000;

// The rows from `first` up to but not including `end`.
struct Bounds {
  std::string prefix;
  std::string first;
  std::string end;
};

Bounds bounds_of(const ScanRequest& request) {
  const bool keys = request.index.empty();
  Bounds bounds;
  bounds.prefix = keys ? RowName(Table::live).bucket(request.bucket).tail()
                       : RowName(Table::index).bucket(request.bucket).part(request.index).tail();
  const auto row_of = [&](const std::string& bound) {
    return bounds.prefix + scan_order(request.index, keys ? ScanPosition{"", bound} : ScanPosition{bound, ""});
  };
  bounds.first = request.first ? row_of(*request.first) : bounds.prefix;
  bounds.end = !request.last ? end_of(bounds.prefix)
               : keys        ? row_of(*request.last) + '\0'
                             : end_of(row_of(*request.last));
  if (request.after) {
    const std::string after = bounds.prefix + scan_order(request.index, *request.after);
    if (request.backwards) bounds.end = std::min(bounds.end, after);
    if (!request.backwards) bounds.first = std::max(bounds.first, after + '\0');
  }
  return bounds;
}

bool is_first_owner_up(const ClusterView& view, const ObjectKey& key) {
  return view.is_first_up_among(view.config->placement.owners(key.bucket, view.config->arc_of(key)));
}

Result<ListedRow> list_row(const ScanRequest& request, const ClusterView& view, WallTime now, std::string_view name,
                           Cursor& cursor, std::size_t& page_bytes) {
  const std::string_view bytes = cursor.value();
  page_bytes += cursor.row().size() + bytes.size();
  if (!request.index.empty()) {
    Result<IndexValue> value = codec::decode<IndexValue>(bytes);
    if (!value) return value.error();
    RowParts parts(name);
    parts.part();
    return ListedRow{{std::move(value->term), std::string(parts.tail())}, 0, value->listing.plain(now)};
  }
  const Result<ObjectValue> value = codec::decode<ObjectValue>(bytes);
  if (!value) return value.error();
  ListedRow row{{"", std::string(name)}, value->header.version.digest, value->header.listing.plain(now)};
  row.bytes = value->is_outline && value->place ? value->place->size : name.size() + value->object.size();
  if (!request.with_objects) return row;
  if (value->is_outline && value->place) page_bytes += value->place->size;
  if (is_first_owner_up(view, {request.bucket, row.position.key})) row.object = whole_object(cursor, *value);
  return row;
}

Result<ShardListing> walk_range(Cursor& cursor, const ScanRequest& request, const ClusterView& view, WallTime now) {
  const Bounds bounds = bounds_of(request);
  const auto inside = [&] { return cursor.valid() && cursor.row() >= bounds.first && cursor.row() < bounds.end; };
  ShardListing listing;
  std::size_t bytes = 0;
  request.backwards ? cursor.seek_before(bounds.end) : cursor.seek(bounds.first);
  for (; inside(); request.backwards ? cursor.previous() : cursor.next()) {
    Result<ListedRow> row = list_row(request, view, now, cursor.row().substr(bounds.prefix.size()), cursor, bytes);
    if (!row) return row.error();
    listing.rows.push_back(std::move(*row));
    // Looking for one more row could mean stepping over every deleted one that follows.
    listing.more = listing.rows.size() >= request.limit || bytes > kListingBytes;
    if (listing.more) break;
  }
  return listing;
}

Result<ShardListing> walk_buckets(Cursor& cursor, const std::string& type, const std::optional<std::string>& after,
                                  WallTime now) {
  const std::string prefix = RowName(Table::live).part(type).tail();
  const auto past = [&](const std::string& name) { return end_of(RowName(Table::live).bucket({type, name}).tail()); };
  ShardListing listing;
  std::size_t bytes = 0;
  cursor.seek(after ? past(*after) : prefix);
  while (cursor.within(prefix) && listing.rows.size() < kBucketsInPage && bytes <= kListingBytes) {
    const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
    if (!value) return value.error();
    RowParts parts(cursor.row().substr(prefix.size()));
    const std::string bucket = parts.part();
    listing.rows.push_back(
        {{std::string(parts.tail()), bucket}, value->header.version.digest, value->header.listing.plain(now)});
    bytes += cursor.row().size();
    // A step costs far less than a seek, and is enough where a bucket has one key here.
    const std::string next_bucket = past(bucket);
    cursor.next();
    if (cursor.valid() && cursor.row() < next_bucket) cursor.seek(next_bucket);
  }
  listing.more = cursor.within(prefix);
  return listing;
}

Async<ShardListing> list(Store& store, std::function<Result<ShardListing>(Cursor&)> walk) {
  store.note_read();
  return scan<ShardListing>(store, [walk = std::move(walk), unfilled = store.state().unfilled,
                                    lost = store.state().possibly_lost](Cursor& cursor) {
    Result<ShardListing> listing = walk(cursor);
    if (listing) listing->unfilled = unfilled;
    if (listing) listing->possibly_lost = lost;
    return listing;
  });
}

}  // namespace

std::string scan_order(const std::string& index, const ScanPosition& position) {
  return index.empty() ? position.key : RowName(Table::index).term(index, position.term).tail(position.key).substr(1);
}

Async<ShardListing> list_range(const ShardContext& shard, Store& store, ScanRequest request) {
  return list(store, [request = std::move(request), view = *shard.view, now = shard.earliest_time()](Cursor& cursor) {
    return cursor.reading_ahead([&] { return walk_range(cursor, request, view, now); });
  });
}

Async<ShardListing> list_buckets(const ShardContext& shard, Store& store, const std::string& type,
                                 const std::optional<std::string>& after) {
  return list(store, [type, after, now = shard.earliest_time()](Cursor& cursor) {
    return walk_buckets(cursor, type, after, now);
  });
}

}  // namespace kindred
