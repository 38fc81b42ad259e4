#include "node/store/reading.h"

#include "node/store/filing.h"
#include "proto/codec.h"

namespace kindred {

Async<Ok> scan_rows(Store& store, std::function<Status(Cursor&)> walk) {
  const auto damaged = std::make_shared<std::vector<std::string>>();
  const auto noting_damage = [damaged, walk = std::move(walk)](Cursor& cursor) {
    Status walked = walk(cursor);
    *damaged = cursor.rows_with_bad_entries();
    return walked;
  };
  const auto start = [&store, &noting_damage](Callback<Ok> done) {
    store.halted() ? done(*store.halted()) : store.database().scan(noting_damage, std::move(done));
  };
  co_await Async<Ok>(start);
  if (damaged->empty()) co_return Ok{};
  const auto check = [&store, &damaged](std::size_t index) {
    return store.check_entry(RowParts(std::string_view((*damaged)[index]).substr(1)).key());
  };
  co_await fetching_each(store, damaged->size(), check);
  co_return co_await Async<Ok>(start);
}

std::string whole_object(Cursor& cursor, const ObjectValue& value) {
  if (!value.is_outline || !value.place) return std::string(value.object);
  const Result<std::string_view> body = cursor.entry(*value.place);
  if (const std::optional<LogEntry> entry = body ? LogEntry::parse(*body) : std::nullopt) {
    return std::string(entry->object);
  }
  Result<Object> outline = codec::decode<Object>(value.object);
  if (!outline) return "";
  lose_values(*outline);
  return codec::encode(*outline);
}

}  // namespace kindred
