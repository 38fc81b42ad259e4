#include "node/store/old_store.h"

#include "node/db/recovery.h"
#include "node/runtime/files.h"
#include "node/store/filing.h"
#include "node/store/reading.h"
#include "node/store/rebuild_rows.h"
#include "proto/codec.h"

namespace kindred {
namespace {

Cursor rows_in(const Recovered& database) { return database.layers->cursors(database.log->files())(); }

Status read_every_row(const Recovered& database) {
  Cursor cursor = rows_in(database);
  for (cursor.seek(""); cursor.valid();) cursor.next();
  return cursor.status();
}

}  // namespace

OldStore::OldStore(std::unique_ptr<Recovered> database) : database_(std::move(database)) {
  const ResidentRows& rows = database_->layers->resident();
  const auto row = rows.find(state_row());
  if (row == rows.end() || !codec::Reader(row->second).read(state_)) state_ = {.doubtful = ArcSet::all()};
  if (rows.contains(kLossRow)) state_.unfilled = ArcSet::all();
}

OldStore::~OldStore() = default;

Result<std::unique_ptr<OldStore>> OldStore::open(Files& files, const std::string& path, std::uint64_t memory_bytes) {
  const DatabaseOptions options = store_database(path, memory_bytes);
  Result<Recovered> database = recover(files, options, files.NowMicros());
  if (const Status read = database ? read_every_row(*database) : Ok{}; !read) {
    database = read.error();
    if (read.error().code == ErrorCode::damaged) database = recover(files, options, files.NowMicros(), read.error());
  }
  if (!database) return database.error();
  return std::unique_ptr<OldStore>(new OldStore(std::make_unique<Recovered>(*std::move(database))));
}

Result<OldPage> OldStore::read(const std::string& position, std::uint64_t bytes) {
  OldPage page;
  std::uint64_t read = 0;
  Cursor cursor = rows_in(*database_);
  for (const Table table : {Table::live, Table::dead}) {
    const std::string prefix = RowName(table).tail();
    for (cursor.seek(std::max(prefix, position)); cursor.within(prefix) && page.next.empty(); cursor.next()) {
      const Result<ObjectValue> value = codec::decode<ObjectValue>(cursor.value());
      if (!value) return value.error();
      const std::string encoded = whole_object(cursor, *value);
      Result<Object> object = codec::decode<Object>(encoded);
      if (!object) return object.error();
      page.copies.push_back({RowParts(cursor.row().substr(1)).key(), *std::move(object)});
      if ((read += cursor.row().size() + encoded.size()) >= bytes) page.next = std::string(cursor.row()) + '\0';
    }
  }
  if (const Status status = cursor.status(); !status) return status.error();
  return page;
}

}  // namespace kindred
