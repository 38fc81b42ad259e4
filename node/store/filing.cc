#include "node/store/filing.h"

#include <algorithm>

#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kLargestInRow = 256;

void for_each_secondary_row(const ObjectKey& key, const ObjectHeader& header, const Object& object, auto visit) {
  const Listing& listing = header.listing;
  if (listing.next_expiry) {
    visit(RowName(Table::expiry).number(listing.next_expiry->time_since_epoch().count(), 8).key(key), nullptr);
  }
  if (listing.lost) visit(RowName(Table::lost).key(key), nullptr);
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(header.filed_at)) continue;
    for (const IndexEntry& entry : sibling.content.indexes) {
      visit(RowName(Table::index).bucket(key.bucket).part(entry.name).term(entry.name, entry.term).tail(key.name),
            &entry);
    }
  }
}

Object outline_of(const Object& object) {
  Object outline{object.clock, {}, object.erased};
  outline.siblings.reserve(object.siblings.size());
  for (const Sibling& sibling : object.siblings) {
    outline.siblings.push_back(
        {sibling.dot, sibling.written, sibling.expires, sibling.kind, {.indexes = sibling.content.indexes}});
  }
  return outline;
}

}  // namespace

std::string state_row() { return RowName(Table::state).tail("store"); }

std::string object_row(const ObjectKey& key, bool live) { return RowName(live ? Table::live : Table::dead).key(key); }

std::string version_row(const ObjectKey& key, Arc arc) {
  return RowName(Table::version).number(arc, 2).number(hash_of(key), 8).key(key);
}

ObjectHeader header_of(const ObjectKey& key, const Object& object, Group group, WallTime now) {
  Listing listing{.several_siblings = object.siblings.size() > 1};
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    listing.lost |= sibling.is_lost();
    if (sibling.expires)
      listing.next_expiry = std::min(listing.next_expiry.value_or(WallTime::max()), *sibling.expires);
  }
  return {{digest_of(key, object), group}, now, listing};
}

std::string row_value(const ObjectHeader& header, const Object& object, std::string_view encoded,
                      std::optional<LogPlace> place, std::uint64_t sequence) {
  if (!place || encoded.size() <= kLargestInRow)
    return codec::encode(ObjectValue{header, encoded, false, place, sequence});
  return codec::encode(ObjectValue{header, codec::encode(outline_of(object)), true, place, sequence});
}

void lose_values(Object& outline) {
  for (Sibling& sibling : outline.siblings) sibling.lose_content();
}

void put_rows(const ObjectKey& key, Arc arc, const ObjectHeader& header, const Object& object, std::string value,
              const PutRow& put) {
  put(object_row(key, object.has_live_sibling(header.filed_at)), std::move(value));
  put(version_row(key, arc), codec::encode(header.version));
  for_each_secondary_row(key, header, object, [&](std::string row, const IndexEntry* entry) {
    put(std::move(row), entry != nullptr ? codec::encode(IndexValue{entry->term, header.listing}) : "");
  });
}

std::vector<std::string> secondary_rows(const ObjectKey& key, const ObjectHeader& header, const Object& object) {
  std::vector<std::string> rows;
  for_each_secondary_row(key, header, object,
                         [&rows](std::string row, const IndexEntry*) { rows.push_back(std::move(row)); });
  return rows;
}

}  // namespace kindred
