#include "node/store/copies.h"

#include <algorithm>

#include "node/store/reading.h"
#include "node/view/stored_properties.h"
#include "proto/codec.h"

namespace kindred {
namespace {

// Counted for each row, so that a page of tiny ones does not hold up the loop that merges it.
constexpr std::size_t kListedOverhead = 128;

// Goes no further than `listing.reached`, and lowers that if the budget runs out first.
Status list_table(Cursor& cursor, Table table, const CopyRange& range, const ClusterView& view, CopyListing& listing) {
  const std::string prefix = RowName(table).tail(range.prefix);
  std::size_t bytes = 0;
  // The internal type sorts first.
  const std::string past_internal = end_of(RowName(table).part(kInternalType).tail());
  cursor.seek(std::max({prefix, past_internal, RowName(table).tail(range.after) + '\0'}));
  for (; cursor.within(prefix); cursor.next()) {
    const std::string_view name = cursor.row().substr(1);
    if (listing.reached && name > *listing.reached) break;
    const ObjectKey key = RowParts(name).key();
    const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
    if (!value) return Error{ErrorCode::damaged, "the stored copy of " + describe(key) + " is malformed"};

    const std::span<const Seat> owners = view.config->placement.owners(key.bucket, view.config->arc_of(key));
    const bool stray = std::ranges::find(owners, view.seat) == owners.end();
    if (stray || !range.strays_only) {
      listing.copies.push_back({std::string(name), value->header.version.digest, table == Table::live,
                                stray || view.is_first_up_among(owners) ? whole_object(cursor, *value) : ""});
    }
    // The same on each owner, whether it sends the object or not, so that their pages end at about the same key.
    bytes += name.size() + (value->place ? value->place->size : cursor.value().size()) + kListedOverhead;
    if (bytes < range.budget_bytes) continue;
    listing.reached = name;
    break;
  }
  return Ok{};
}

}  // namespace

ObjectKey key_with_sort_name(std::string_view name) { return RowParts(name).key(); }

std::string sort_prefix(const std::string& type, const std::optional<std::string>& bucket) {
  RowName name(Table::live);
  return (bucket ? std::move(name).bucket({type, *bucket}) : std::move(name).part(type)).tail().substr(1);
}

Async<CopyListing> list_copies(const ClusterView& view, Store& store, CopyRange range) {
  auto walk = [range = std::move(range), view, unfilled = store.state().unfilled,
               lost = store.state().possibly_lost](Cursor& cursor) -> Result<CopyListing> {
    CopyListing listing{.unfilled = unfilled, .possibly_lost = lost};
    for (const Table table : {Table::live, Table::dead}) {
      if (const Status listed = list_table(cursor, table, range, view, listing); !listed) return listed.error();
    }
    return listing;
  };
  return scan<CopyListing>(store, std::move(walk));
}

}  // namespace kindred
