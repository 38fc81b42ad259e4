#include "node/store/outbox.h"

#include "node/store/reading.h"
#include "proto/codec.h"

namespace kindred {
namespace {

RowName rows_for(const std::string& destination) { return RowName(Table::outbox).part(destination); }

}  // namespace

Outbox::Outbox(ShardContext& shard, Store& store) : shard_(shard), store_(store) {
  load_backlog();
  store_.on_rewound([this] { load_backlog(); });
}

void Outbox::load_backlog() {
  backlog_.clear();
  const Status status = store_.database().read_table(
      RowName(Table::outbox_count).tail(), [this](std::string_view destination, std::string_view value) {
        return codec::Reader(value).read(backlog_[std::string(destination)]);
      });
  if (!status) shard_.log.error("cannot read the outbox: {}", status.error().message);
}

std::optional<OutboxEntry> Outbox::find(const std::string& row) {
  const Result<std::optional<std::string_view>> value = store_.database().get(row);
  OutboxEntry entry;
  return value && *value && codec::Reader(**value).read(entry) ? std::optional(entry) : std::nullopt;
}

void Outbox::set_backlog(const std::string& destination, std::uint64_t entries) {
  std::string row = RowName(Table::outbox_count).tail(destination);
  if (entries == 0) {
    backlog_.erase(destination);
    return store_.database().erase(std::move(row));
  }
  backlog_[destination] = entries;
  store_.database().put(std::move(row), codec::encode(entries));
}

OutboxEntry Outbox::owe(const std::string& destination, const ObjectKey& key) {
  std::string row = rows_for(destination).key(key);
  const std::optional<OutboxEntry> earlier = find(row);
  if (!earlier) set_backlog(destination, backlog_[destination] + 1);
  const OutboxEntry entry{shard_.loop.random(), earlier ? earlier->since : shard_.earliest_time()};
  store_.database().put(std::move(row), codec::encode(entry));
  return entry;
}

void Outbox::clear(const std::string& destination, const OwedKey& owed) {
  std::string row = rows_for(destination).key(owed.key);
  const std::optional<OutboxEntry> entry = find(row);
  if (!entry || entry->token != owed.entry.token) return;
  store_.database().erase(std::move(row));
  set_backlog(destination, std::max<std::uint64_t>(backlog_[destination], 1) - 1);
}

Async<std::vector<OwedKey>> Outbox::read(const std::string& destination, const std::optional<ObjectKey>& after,
                                         std::size_t limit) {
  const std::string prefix = rows_for(destination).tail();
  const std::string start = after ? rows_for(destination).key(*after) + '\0' : prefix;
  const auto walk = [prefix, start, limit](Cursor& cursor) -> Result<std::vector<OwedKey>> {
    std::vector<OwedKey> owed;
    for (cursor.seek(start); cursor.within(prefix) && owed.size() < limit; cursor.next()) {
      const Result<OutboxEntry> entry = codec::decode<OutboxEntry>(cursor.value());
      if (!entry) return entry.error();
      owed.push_back({RowParts(cursor.row().substr(prefix.size())).key(), *entry});
    }
    return owed;
  };
  return scan<std::vector<OwedKey>>(store_, walk);
}

}  // namespace kindred
