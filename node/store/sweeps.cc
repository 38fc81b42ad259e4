#include "node/store/sweeps.h"

#include <set>

#include "node/store/reading.h"
#include "proto/codec.h"

namespace kindred {
namespace {

void visit_if_live(const Cursor& cursor, const ObjectVisitor& visit) {
  if (!cursor.row().starts_with(static_cast<char>(Table::live))) return;
  const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
  if (!value) return;
  if (const Result<Object> object = codec::decode<Object>(value->object)) {
    visit(RowParts(cursor.row().substr(1)).key(), *object);
  }
}

}  // namespace

Async<TombstonePage> read_tombstones(Store& store, std::string position, std::size_t limit) {
  return scan<TombstonePage>(store, [position = std::move(position), limit](Cursor& cursor) -> Result<TombstonePage> {
    const std::string table = RowName(Table::dead).tail();
    TombstonePage page;
    for (cursor.seek(table + position); cursor.within(table) && page.tombstones.size() < limit; cursor.next()) {
      const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
      if (!value) return value.error();
      const ObjectHeader& header = value->header;
      page.tombstones.push_back({RowParts(cursor.row().substr(1)).key(), header.version.digest, header.filed_at});
    }
    if (cursor.within(table)) page.next = cursor.row().substr(1);
    return page;
  });
}

Async<std::vector<ObjectKey>> read_expired(Store& store, WallTime now, std::size_t limit) {
  return scan<std::vector<ObjectKey>>(store, [now, limit](Cursor& cursor) -> Result<std::vector<ObjectKey>> {
    const std::string end = RowName(Table::expiry).number(now.time_since_epoch().count(), 8).tail();
    std::vector<ObjectKey> keys;
    cursor.seek(RowName(Table::expiry).tail());
    for (; cursor.valid() && cursor.row() < end && keys.size() < limit; cursor.next()) {
      keys.push_back(RowParts(cursor.row().substr(end.size())).key());
    }
    return keys;
  });
}

Async<ScrubStep> scrub(Store& store, std::string position, std::uint64_t bytes, ObjectVisitor visit) {
  auto walk = [position = std::move(position), bytes, visit = std::move(visit)](Cursor& cursor) -> Result<ScrubStep> {
    ScrubStep step;
    for (cursor.seek(position); cursor.valid() && step.bytes < bytes; cursor.next()) {
      step.bytes += cursor.row().size() + cursor.value().size();
      visit_if_live(cursor, visit);
    }
    if (cursor.valid()) step.next = cursor.row();
    return step;
  };
  return scan<ScrubStep>(store, std::move(walk));
}

Async<std::uint64_t> visit_objects(Store& store, const std::vector<ObjectKey>& keys, ObjectVisitor visit) {
  std::set<std::string> rows;
  for (const ObjectKey& key : keys) rows.insert(RowName(Table::live).key(key));
  auto walk = [rows = std::move(rows), visit = std::move(visit)](Cursor& cursor) -> Result<std::uint64_t> {
    std::uint64_t bytes = 0;
    for (const std::string& row : rows) {
      cursor.seek(row);
      if (!cursor.valid() || cursor.row() != row) continue;
      visit_if_live(cursor, visit);
      bytes += cursor.value().size();
    }
    return bytes;
  };
  return scan<std::uint64_t>(store, std::move(walk));
}

}  // namespace kindred
