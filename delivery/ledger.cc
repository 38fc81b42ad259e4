#include "delivery/ledger.h"

#include "node/coordinator/coordinator.h"
#include "node/runtime/async.h"
#include "node/scan/scanner.h"
#include "node/view/stored_properties.h"
#include "proto/codec.h"

namespace kindred::delivery {
namespace {

constexpr Duration kStoreTimeout = std::chrono::seconds(10);
constexpr std::size_t kVisitsAtOnce = 32;

// The first member of every record.
struct Versioned {
  std::uint32_t format = 0;
};

template <typename Record>
Result<Stored<Record>> decode_stored(JobId id, Object object, WallTime now) {
  Stored<Record> stored{id, {}, std::move(object.clock)};
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    const Result<Versioned> version = codec::decode<Versioned>(sibling.content.value);
    if (version && version->format > kRecordFormat) {
      return Error{ErrorCode::unsupported, fmt::format("delivery's record {}/{} has format {}; upgrade this node",
                                                       Record::kShelf, id.text(), version->format)};
    }
    Result<Record> record = codec::decode<Record>(sibling.content.value);
    if (!record) {
      return Error{ErrorCode::damaged, fmt::format("delivery's record {}/{} is malformed", Record::kShelf, id.text())};
    }
    if (stored.record) {
      stored.record->merge(*std::move(record));
    } else {
      stored.record = *std::move(record);
    }
  }
  return stored;
}

Callback<WriteResult> written_then(Callback<Ok> done) {
  return
      [done = std::move(done)](const Result<WriteResult>& written) { done(written ? Status(Ok{}) : written.error()); };
}

}  // namespace

BucketId Ledger::bucket(std::string_view shelf) const {
  return {std::string(kInternalType), fmt::format("{}/{}", shelf, destination_)};
}

template <typename Record>
void Ledger::read(JobId id, Callback<Stored<Record>> done) const {
  coordinator_.read({{bucket(Record::kShelf), id.text()}, {.r = 2, .notfound_ok = false}, kStoreTimeout},
                    [&shard = shard_, id, done = std::move(done)](Result<ReadResult> found) {
                      if (!found) return done(found.error());
                      done(decode_stored<Record>(id, std::move(found->object), shard.earliest_time()));
                    });
}

template <typename Record>
void Ledger::write(JobId id, const Record& record, VectorClock replaces, std::optional<Duration> keep,
                   Callback<Ok> done) const {
  Put put{.context = std::move(replaces)};
  Draft& draft = put.drafts.emplace_back(Draft{.content = {.value = codec::encode(record)}});
  if (keep) draft.expires = shard_.latest_time() + *keep;
  coordinator_.write({{bucket(Record::kShelf), id.text()}, std::move(put), {.w = 2, .node_confirms = 2}, kStoreTimeout},
                     written_then(std::move(done)));
}

template <typename Record>
void Ledger::erase(JobId id, VectorClock clock, Callback<Ok> done) const {
  const bool blind = clock.latest.empty();
  Put put{.context = std::move(clock), .drafts = {Draft{.deleted = true}}, .replace_held = blind};
  coordinator_.write({{bucket(Record::kShelf), id.text()}, std::move(put), {}, kStoreTimeout},
                     written_then(std::move(done)));
}

template <typename Record>
void Ledger::list(std::optional<JobId> after, bool with_records, Callback<Listed<Record>> done) const {
  ScanRequest request{.bucket = bucket(Record::kShelf), .with_objects = with_records};
  if (after) request.after = ScanPosition{.key = after->text()};
  scanner_.scan(std::move(request), [&shard = shard_, done = std::move(done)](Result<ScanPage> page) {
    if (!page) return done(page.error());
    Listed<Record> listed;
    for (ScanRow& row : page->rows) {
      const Result<JobId> id = JobId::parse(row.position.key);
      Result<Stored<Record>> stored =
          id ? decode_stored<Record>(*id, std::move(row.object), shard.earliest_time()) : id.error();
      if (!stored) return done(stored.error());
      listed.rows.push_back(*std::move(stored));
    }
    if (page->next) {
      const Result<JobId> next = JobId::parse(page->next->key);
      if (!next) return done(next.error());
      listed.next = *next;
    }
    done(std::move(listed));
  });
}

template <typename Record>
void Ledger::for_each(std::function<void(JobId, Callback<Ok>)> visit, Callback<Ok> done) const {
  const auto after = std::make_shared<std::optional<JobId>>();
  auto step = [ledger = *this, after, visit = std::move(visit)](const Callback<Next>& next) {
    ledger.list<Record>(*after, false, on_success<Listed<Record>>(next, [after, visit, next](Listed<Record> page) {
      *after = page.next;
      const std::size_t count = page.rows.size();
      auto one = [rows = std::move(page.rows), visit](std::size_t index, Callback<Ok> visited) {
        visit(rows[index].id, std::move(visited));
      };
      for_each_index(count, kVisitsAtOnce, std::move(one), then_say(*after ? Next::again : Next::stop, next));
    }));
  };
  repeat(shard_.loop, std::move(step), std::move(done));
}

template void Ledger::read(JobId, Callback<Stored<Batch>>) const;
template void Ledger::read(JobId, Callback<Stored<History>>) const;
template void Ledger::read(JobId, Callback<Stored<Whereabouts>>) const;
template void Ledger::read(JobId, Callback<Stored<ArchivedJob>>) const;
template void Ledger::write(JobId, const Batch&, VectorClock, std::optional<Duration>, Callback<Ok>) const;
template void Ledger::write(JobId, const History&, VectorClock, std::optional<Duration>, Callback<Ok>) const;
template void Ledger::write(JobId, const Whereabouts&, VectorClock, std::optional<Duration>, Callback<Ok>) const;
template void Ledger::write(JobId, const ArchivedJob&, VectorClock, std::optional<Duration>, Callback<Ok>) const;
template void Ledger::erase<Batch>(JobId, VectorClock, Callback<Ok>) const;
template void Ledger::erase<ArchivedJob>(JobId, VectorClock, Callback<Ok>) const;
template void Ledger::list(std::optional<JobId>, bool, Callback<Listed<ArchivedJob>>) const;
template void Ledger::for_each<Batch>(std::function<void(JobId, Callback<Ok>)>, Callback<Ok>) const;
template void Ledger::for_each<ArchivedJob>(std::function<void(JobId, Callback<Ok>)>, Callback<Ok>) const;

}  // namespace kindred::delivery
