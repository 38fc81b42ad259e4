#include "node/store/outbox.h"

#include "node/store/reading.h"
#include "proto/codec.h"

namespace kindred {
namespace {

RowName rows_for(const std::string& destination) { return RowName(Table::outbox).part(destination); }

}  // namespace

Outbox::Outbox(ShardContext& shard, Store& store)
    : shard_(shard),
      store_(store),
      recounting_(shard.loop, shard.log, "counting the outbox", std::chrono::seconds(1), [this] { return recount(); }) {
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
  most_surplus_ = backlog_;
}

Result<std::optional<OutboxEntry>> Outbox::find(const std::string& row) {
  const Result<std::optional<std::string_view>> value = store_.database().get(row);
  if (!value) return value.error();
  OutboxEntry entry;
  return *value && codec::Reader(**value).read(entry) ? std::optional(entry) : std::nullopt;
}

void Outbox::set_backlog(const std::string& destination, std::uint64_t entries) {
  std::string row = RowName(Table::outbox_count).tail(destination);
  if (entries == 0) {
    backlog_.erase(destination);
    most_surplus_.erase(destination);
    return store_.database().erase(std::move(row));
  }
  backlog_[destination] = entries;
  store_.database().put(std::move(row), codec::encode(entries));
}

// It cannot wait for the disk, since it belongs in the commit of a write. So an earlier entry that is cold is counted
// twice, until recount() finds that none is left.
OutboxEntry Outbox::owe(const std::string& destination, const ObjectKey& key) {
  std::string row = rows_for(destination).key(key);
  const Result<std::optional<OutboxEntry>> earlier = find(row);
  const bool is_new = !earlier || !*earlier;
  if (is_new) set_backlog(destination, backlog_[destination] + 1);
  if (!earlier) ++most_surplus_[destination];
  ++times_owed_[destination];
  const OutboxEntry entry{shard_.loop.random(), is_new ? shard_.earliest_time() : (*earlier)->since};
  store_.database().put(std::move(row), codec::encode(entry));
  return entry;
}

Async<Ok> Outbox::clear(std::string destination, std::vector<OwedKey> owed) {
  const auto clear_one = [&](std::size_t index) -> Status {
    std::string row = rows_for(destination).key(owed[index].key);
    const Result<std::optional<OutboxEntry>> entry = find(row);
    if (!entry) return entry.error();
    if (!*entry || (*entry)->token != owed[index].entry.token) return Ok{};
    store_.database().erase(std::move(row));
    set_backlog(destination, std::max<std::uint64_t>(backlog_[destination], 1) - 1);
    return Ok{};
  };
  co_return co_await fetching_each(store_, owed.size(), clear_one);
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

Async<Ok> Outbox::recount() {
  const std::optional<ObjectKey> from_start;
  const std::map<std::string, std::uint64_t> doubts = most_surplus_;
  for (const auto& [destination, surplus] : doubts) {
    if (!backlog_.contains(destination) || backlog_.at(destination) > surplus) continue;
    const std::uint64_t times_owed = times_owed_[destination];
    const std::uint64_t rewinds = store_.rewinds();
    const std::vector<OwedKey> owed = co_await read(destination, from_start, 1);
    if (owed.empty() && times_owed == times_owed_[destination] && rewinds == store_.rewinds())
      set_backlog(destination, 0);
  }
  co_return Ok{};
}

}  // namespace kindred
