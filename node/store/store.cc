#include "node/store/store.h"

#include <algorithm>
#include <utility>

#include "node/db/database.h"
#include "node/store/events.h"
#include "node/store/filing.h"
#include "node/store/rebuild_rows.h"
#include "node/store/set_aside.h"
#include "node/view/stored_properties.h"
#include "proto/codec.h"

namespace kindred {
namespace {

Error malformed(const ObjectKey& key) {
  return {ErrorCode::damaged, "the stored copy of " + describe(key) + " is malformed"};
}

Result<OpenCopy> decode_copy(const ObjectKey& key, StoredCopy stored) {
  Result<Object> object = codec::decode<Object>(std::exchange(stored.object, {}));
  if (!object) return malformed(key);
  return OpenCopy{stored.header, stored, secondary_rows(key, stored.header, *object), *std::move(object)};
}

}  // namespace

Store::Store(Host& host, ShardContext& shard)
    : host_(host), shard_(shard), generations_(host.files(), shard.options.data_dir, store_name(shard.index)) {}

Result<std::unique_ptr<Store>> Store::open(Host& host, ShardContext& shard) {
  std::unique_ptr<Store> store(new Store(host, shard));
  Status status = store->open_database();
  if (status && store->state_.owner != shard.view->self) {
    status = store->start_afresh("it holds the data of an earlier member");
  } else if (status && !store->state_.doubtful.empty()) {
    status = store->start_afresh("it may lack writes, and hold deleted values");
  }
  if (!status) {
    return Error{status.error().code, "cannot open " + store->generations_.path() + ": " + status.error().message};
  }
  shard.view.subscribe([self = store.get()](const ClusterView&) { self->groups_.clear(); });
  return store;
}

Status Store::open_database() {
  DatabaseOptions options = store_database(generations_.path(), shard_.options.memory_bytes / shard_.store_count);
  options.sync = shard_.options.sync;
  options.sync_interval = shard_.options.sync_interval;
  options.disk_reserve_bytes = shard_.options.disk_reserve_bytes;
  options.history = {shard_.options.history, shard_.options.history_percent / 100.0 / shard_.store_count,
                     [this] { return now(); }, shard_.loop.wall_time()};
  database_.reset();
  Result<std::shared_ptr<Database>> database = Database::open(host_, shard_.loop, std::move(options));
  if (!database) return database.error();
  database_ = std::move(*database);
  database_->on_rewound([this] { handle_rewind(); });
  return read_state();
}

Status Store::read_state() {
  summaries_ = {};
  Status summed = database_->read_table(RowName(Table::summary).tail(), std::bind_front(&Summaries::load, &summaries_));
  if (!summed) return summed;
  const Result<std::optional<std::string_view>> row = database_->get(state_row());
  if (!row) return row.error();
  if (!*row) {
    // Its epoch starts above any that the generation before it reached.
    const std::uint64_t epoch = std::uint64_t{generations_.current()} << 32;
    change_state([&](StoreState& state) {
      state = {.owner = shard_.view->self, .epoch = epoch, .unfilled = ArcSet::all(), .all_logged = true};
      state.has_whole_history = true;
    });
    return Ok{};
  }
  Result<StoreState> state = codec::decode<StoreState>(**row);
  if (!state) return state.error();
  if (state->format > StoreState{}.format) {
    return Error{ErrorCode::unsupported, fmt::format("it has format {}, from a newer Kindred", state->format)};
  }
  state_ = std::move(*state);
  if (!state_.has_whole_history && state_.first_event == WallTime()) {
    change_state([this](StoreState& upgraded) { upgraded.first_event = shard_.loop.wall_time(); });
  }
  if (database_->lost_writes() && state_.owner == shard_.view->self && state_.doubtful.empty()) {
    shard_.log.warning("{} has lost writes that were on its disk; refilling it", generations_.path());
    change_state([](StoreState& lacking) {
      lacking.unfilled = ArcSet::all();
      lacking.moved_in = {};
      lacking.awaits_admission = false;
    });
    database_->forget_loss();
  }
  return Ok{};
}

void Store::change_state(const std::function<void(StoreState&)>& change) {
  change(state_);
  database_->put(state_row(), codec::encode(state_));
}

Status Store::start_afresh(const std::string& why) {
  shard_.log.error("setting {} aside and starting an empty store: {}", generations_.path(), why);
  ++shard_.counters.stores_set_aside;
  generations_.set_aside();
  return open_database();
}

void Store::set_aside(const std::string& why) {
  shard_.log.error("{} must be set aside: {}", generations_.path(), why);
  change_state([](StoreState& state) { state.doubtful = ArcSet::all(); });
  halt({ErrorCode::unavailable, generations_.path() + " is being set aside"});
  when_durable(Durability::fsynced, [this](const Status&) { host_.restart(); });
}

void Store::handle_rewind() {
  if (const Status read = read_state(); !read) halt(read.error());
  if (!state_.doubtful.empty() && !halted_) {
    halt({ErrorCode::unavailable, generations_.path() + " is damaged, and is being set aside"});
    host_.restart();
  }
  ++rewinds_;
  for (const Task& listener : rewound_listeners_) listener();
}

std::optional<std::string> Store::note(std::string_view name) {
  const Result<std::optional<std::string_view>> row = database_->get(RowName(Table::state).tail(name));
  return row && *row ? std::optional(std::string(**row)) : std::nullopt;
}

void Store::set_note(std::string_view name, std::string value) {
  database_->put(RowName(Table::state).tail(name), std::move(value));
}

Status Store::has_room(RoomFor purpose) const { return database_->has_room(purpose); }
void Store::when_durable(Durability durability, Callback<Ok> done) {
  database_->when_durable(durability, std::move(done));
}
Async<Ok> Store::until_durable(Durability durability) {
  return Async<Ok>(std::bind_front(&Store::when_durable, this, durability));
}

bool Store::has_unfilled_arcs() const {
  const auto is_unfilled = [this](Arc arc) { return state_.unfilled.contains(arc); };
  return !state_.unfilled.empty() && std::ranges::any_of(arcs_of(shard_), is_unfilled);
}

std::uint64_t Store::free_disk_bytes() const { return database_->free_bytes(); }
IndexFigures Store::index_figures() const { return database_->index_figures(); }

StoreFigures Store::figures() const {
  const LogSpace::Totals log = database_->log() != nullptr ? database_->log()->space().totals() : LogSpace::Totals{};
  const WallTime horizon =
      std::max(database_->history_horizon().time, state_.has_whole_history ? WallTime() : history_began());
  return {log.length,
          log.live,
          database_->lookups().fetches(),
          database_->rebuilds(),
          database_->history_bytes(),
          horizon,
          now() - std::max(horizon, history_began())};
}

void Store::retry_while_cold(std::function<bool()> attempt, Callback<Ok> done) {
  database_->lookups().run(std::move(attempt), std::move(done));
}

Async<Ok> Store::after_fetches() {
  return Async<Ok>([this](const Callback<Ok>& done) { database_->lookups().after_pending([done] { done(Ok{}); }); });
}

Result<std::optional<StoredCopy>> Store::load_row(const ObjectKey& key) {
  if (halted_) return *halted_;
  for (const bool live : {true, false}) {
    if (!live && summaries_.of(shard_.view->config->arc_of(key), 1, kMaxCopies).dead == 0) break;
    const Result<std::optional<std::string_view>> row = database_->get(object_row(key, live));
    if (!row) return row.error();
    if (!*row) continue;
    const Result<ObjectValue> value = codec::decode<ObjectValue>(**row);
    if (!value || (value->is_outline && !value->place)) return malformed(key);
    return std::optional(StoredCopy{value->header, live, value->object, value->is_outline, value->place,
                                    value->sequence, (*row)->size()});
  }
  return std::optional<StoredCopy>();
}

Result<std::optional<StoredCopy>> Store::load(const ObjectKey& key, Detail detail, std::uint64_t most_bytes) {
  Result<std::optional<StoredCopy>> found = load_row(key);
  if (!found || !*found || !(*found)->is_outline || detail == Detail::outline) return found;
  StoredCopy& copy = **found;
  if (most_bytes > 0 && copy.bytes() > most_bytes) return found;
  const Result<std::string_view> body = database_->read_entry(*copy.place);
  if (is_cold(body)) return body.error();
  if (!body) {
    const Result<StoredCopy> replaced = replace_entry(key, copy, body.error());
    if (!replaced) return replaced.error();
    return std::optional(*replaced);
  }
  const std::optional<LogEntry> entry = LogEntry::parse(*body);
  if (!entry) return malformed(key);
  copy.object = entry->object;
  copy.is_outline = false;
  return found;
}

// A row that has the whole object loses nothing. An outline's siblings become lost ones, which differ in their digest
// from the other owners' copies, so any read or comparison brings the values back.
Result<StoredCopy> Store::replace_entry(const ObjectKey& key, const StoredCopy& stored, const Error& damage) {
  if (!has_room(RoomFor::deletes)) {
    return Error{ErrorCode::damaged, "the stored copy of " + describe(key) + " is damaged: " + damage.message};
  }
  Result<OpenCopy> copy = decode_copy(key, stored);
  if (!copy) return copy.error();
  ++shard_.counters.values_found_damaged;
  shard_.log.error("the value of {} is damaged, and will be fetched from {}: {}/{}", describe(key),
                   stored.is_outline ? "another owner" : "the index", generations_.path(), damage.message);
  if (stored.is_outline) {
    lose_values(copy->object);
    if (on_value_lost_) shard_.loop.post(on_value_lost_);
  }
  replacement_ = codec::encode(copy->object);
  save(key, *copy, replacement_);
  const Result<std::optional<StoredCopy>> saved = load_row(key);
  if (!saved) return saved.error();
  StoredCopy replaced = saved->value();
  replaced.object = replacement_;
  replaced.is_outline = false;
  return replaced;
}

Status Store::check_entry(const ObjectKey& key) {
  const Result<std::optional<StoredCopy>> found = load_row(key);
  if (!found) return found.error();
  if (!*found || !(*found)->place) return Ok{};
  const Result<std::string_view> body = database_->read_entry(*(*found)->place);
  if (body) return Ok{};
  const Result<StoredCopy> replaced = is_cold(body) ? body.error() : replace_entry(key, **found, body.error());
  return replaced ? Status(Ok{}) : replaced.error();
}

Result<OpenCopy> Store::open_copy(const ObjectKey& key, Detail detail) {
  const Result<std::optional<StoredCopy>> stored = load(key, detail);
  if (!stored) return stored.error();
  return *stored ? decode_copy(key, **stored) : OpenCopy{};
}

void Store::save(const ObjectKey& key, const OpenCopy& copy) { save(key, copy, codec::encode(copy.object)); }

void Store::save(const ObjectKey& key, const OpenCopy& copy, std::string_view encoded, std::string_view cause) {
  ValueLog* const log = database_->log();
  const bool forget = copy.object.siblings.empty();
  if (log == nullptr || (forget && !copy.header)) return;
  const WallTime now = shard_.earliest_time();
  const Arc arc = shard_.view->config->arc_of(key);
  const ObjectHeader header = header_of(key, copy.object, group_of(key.bucket), now);
  if (!cause.empty()) note_event(*this, cause);
  const std::uint32_t copies = header.version.group.copies;
  const bool knew_before = shard_.view->config->placement.rank(shard_.view->seat, arc) < copies &&
                           state_.is_sure(arc, copies) && (copy.stored.place || !copy.header);

  const std::string row = object_row(key, true);
  const EntryHeading heading{std::string_view(row).substr(1),
                             EntryHeading::sequence_at(log->next_place()),
                             arc,
                             header.version.group,
                             now,
                             copy.stored.place,
                             cause,
                             knew_before};
  const LogPlace place = log->append(codec::encode(heading), forget ? "" : encoded);
  if (copy.stored.place) log->space().release(*copy.stored.place);
  if (copy.header) unfile(key, arc, copy, forget ? !copy.stored.live : copy.object.has_live_sibling(now));
  if (forget) {
    log->space().add_marker(place, place.file);
    database_->erase(version_row(key, arc));
    return summaries_.save(arc, std::bind_front(&Database::put, database_.get()));
  }
  log->space().change(place.file).live += place.size;
  file(key, arc, header, copy.object, row_value(header, copy.object, encoded, place, heading.sequence));
}

// The object's row is left if it is to be `live` as before. Erasing a row and putting it again in one commit is just
// the put.
void Store::unfile(const ObjectKey& key, Arc arc, const OpenCopy& copy, bool live) {
  summaries_.remove(arc, *copy.header, copy.stored.live);
  database_->note_replaced(copy.stored.row_bytes);
  if (live != copy.stored.live) database_->erase(object_row(key, copy.stored.live));
  for (const std::string& row : copy.secondary_rows) database_->erase(row);
}

void Store::file(const ObjectKey& key, Arc arc, const ObjectHeader& header, const Object& object, std::string row) {
  const PutRow put = [this](std::string name, std::string value) { database_->put(std::move(name), std::move(value)); };
  put_rows(key, arc, header, object, std::move(row), put);
  summaries_.add(arc, header, object.has_live_sibling(header.filed_at));
  summaries_.save(arc, put);
}

Status Store::reindex(const ObjectKey& key) {
  if (Status room = has_room(RoomFor::deletes); !room) return room;
  const Result<OpenCopy> copy = open_copy(key, Detail::outline);
  if (!copy) return copy.error();
  const StoredCopy& stored = copy->stored;
  if (!stored.place) {
    save(key, *copy);
    return Ok{};
  }
  const Arc arc = shard_.view->config->arc_of(key);
  const ObjectHeader header = header_of(key, copy->object, group_of(key.bucket), shard_.earliest_time());
  unfile(key, arc, *copy, copy->object.has_live_sibling(header.filed_at));
  const std::string object = codec::encode(copy->object);
  file(key, arc, header, copy->object,
       codec::encode(ObjectValue{header, object, stored.is_outline, stored.place, stored.sequence}));
  return Ok{};
}

Group Store::group_of(const BucketId& bucket) {
  constexpr std::size_t kCachedBuckets = 4096;
  if (const auto cached = groups_.find(bucket); cached != groups_.end()) return cached->second;
  if (groups_.size() >= kCachedBuckets) groups_.clear();
  const auto copies = static_cast<std::uint8_t>(shard_.view->config->placement.copies.of(bucket));
  return groups_[bucket] = {copies, is_replicated(*shard_.view, bucket)};
}

Async<Ok> fetching_each(Store& store, std::size_t count, std::function<Status(std::size_t)> job) {
  constexpr std::size_t kSlice = 64;
  for (std::size_t next = 0; next < count;) {
    const auto slice = [&job, &next, end = std::min(count, next + kSlice)]() -> Status {
      for (; next < end; ++next) {
        if (Status status = job(next); !status) return status;
      }
      return Ok{};
    };
    co_await store.fetching<Ok>(slice);
    if (next < count) co_await yield(store.loop());
  }
  co_return Ok{};
}

std::vector<Arc> arcs_of(const ShardContext& shard) {
  std::vector<Arc> arcs;
  for (std::size_t arc = shard.index; arc < kArcCount; arc += shard.store_count) arcs.push_back(static_cast<Arc>(arc));
  return arcs;
}

}  // namespace kindred
