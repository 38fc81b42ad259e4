#include "node/store/store.h"

#include <algorithm>
#include <utility>

#include "node/db/database.h"
#include "node/store/rows.h"
#include "node/view/stored_properties.h"
#include "proto/codec.h"

namespace kindred {
namespace {

std::string state_row() { return RowName(Table::state).tail("store"); }

std::string object_row(const ObjectKey& key, bool live) { return RowName(live ? Table::live : Table::dead).key(key); }

std::string version_row(const ObjectKey& key, Arc arc) {
  return RowName(Table::version).number(arc, 2).number(hash_of(key), 8).key(key);
}

std::string expiry_row(const ObjectKey& key, WallTime time) {
  return RowName(Table::expiry).number(time.time_since_epoch().count(), 8).key(key);
}

void for_each_index_row(const ObjectKey& key, const Object& object, WallTime now, auto visit) {
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    for (const IndexEntry& entry : sibling.content.indexes) {
      visit(RowName(Table::index).bucket(key.bucket).part(entry.name).term(entry.name, entry.term).tail(key.name),
            entry);
    }
  }
}

Listing listing_of(const Object& object, WallTime now) {
  Listing listing{.several_siblings = object.siblings.size() > 1};
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.expires || sibling.is_tombstone(now)) continue;
    listing.next_expiry = std::min(listing.next_expiry.value_or(WallTime::max()), *sibling.expires);
  }
  return listing;
}

Error malformed(const ObjectKey& key) {
  return {ErrorCode::damaged, "the stored copy of " + describe(key) + " is malformed"};
}

}  // namespace

Store::Store(Host& host, ShardContext& shard)
    : host_(host),
      shard_(shard),
      generations_(host.files(), shard.options.data_dir, "shard-" + std::to_string(shard.index)) {}

Result<std::unique_ptr<Store>> Store::open(Host& host, ShardContext& shard) {
  std::unique_ptr<Store> store(new Store(host, shard));
  Status status = store->open_database();
  if (status && store->state_.owner != shard.view->self) {
    status = store->start_afresh("it holds the data of an earlier member");
  } else if (!status && status.error().code == ErrorCode::damaged &&
             shard.view->config->placement.layout.width() != 1) {
    status = store->start_afresh(status.error().message);
  }
  if (!status) {
    return Error{status.error().code, "cannot open " + store->generations_.path() + ": " + status.error().message};
  }
  shard.view.subscribe([self = store.get()](const ClusterView&) {
    self->groups_.clear();
    self->replace_if_damaged();
  });
  return store;
}

Status Store::open_database() {
  const NodeOptions& options = shard_.options;
  Result<std::shared_ptr<Database>> database =
      Database::open(host_, shard_.loop,
                     {generations_.path(), options.memory_bytes / shard_.shard_count, options.sync,
                      options.sync_interval, options.disk_reserve_bytes});
  if (!database) return database.error();
  if (database_) {
    database_->on_rewound(nullptr);
    database_->on_damage(nullptr);
  }
  database_ = std::move(*database);
  if (Status read = read_state(); !read) return read;
  database_->on_rewound([this] { handle_rewind(); });
  database_->on_damage([this](const Error& error) { handle_damage(error); });
  return Ok{};
}

Status Store::read_state() {
  const Result<std::optional<std::string_view>> row = database_->get(state_row());
  if (!row) return row.error();
  if (!*row) {
    // Its epoch starts above any that the generation before it reached.
    const std::uint64_t epoch = std::uint64_t{generations_.current()} << 32;
    change_state(
        [&](StoreState& state) { state = {.owner = shard_.view->self, .epoch = epoch, .unfilled = ArcSet::all()}; });
    return summaries_.load(*database_);
  }
  Result<StoreState> state = codec::decode<StoreState>(**row);
  if (!state) return state.error();
  if (state->format > StoreState{}.format) {
    return Error{ErrorCode::unsupported, fmt::format("it has format {}, from a newer Kindred", state->format)};
  }
  state_ = std::move(*state);
  if (database_->lost_writes()) {
    shard_.log.warning("{} has lost writes that were on its disk; refilling it", generations_.path());
    change_state([](StoreState& lacking) {
      lacking.unfilled = ArcSet::all();
      lacking.moved_in = {};
    });
    database_->forget_loss();
  }
  return summaries_.load(*database_);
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

void Store::handle_rewind() {
  if (const Status read = read_state(); !read && read.error().code == ErrorCode::damaged) handle_damage(read.error());
  ++rewinds_;
  for (const Task& listener : rewound_listeners_) listener();
}

void Store::handle_damage(const Error& error) {
  if (damage_ || halted_) return;
  damage_ = error;
  shard_.log.error("{} is damaged: {}", generations_.path(), error.message);
  replace_if_damaged();
}

// While no other owner can be reached, what is still readable here is all there is.
void Store::replace_if_damaged() {
  const ClusterView& view = *shard_.view;
  if (!damage_ || halted_ || view.config->placement.layout.width() <= 1 || view.up.size() <= 1) return;
  const Error error = *std::exchange(damage_, std::nullopt);
  // The caller may be in the middle of using the database. Nothing more may be believed of it meanwhile.
  halt(error);
  shard_.loop.post([this, error] {
    if (const Status status = start_afresh(error.message); !status) {
      shard_.log.error("cannot start an empty store: {}", status.error().message);
      return host_.restart();
    }
    halted_.reset();
    handle_rewind();
  });
}

std::optional<std::string> Store::note(std::string_view name) {
  const Result<std::optional<std::string_view>> row = database_->get(RowName(Table::state).tail(name));
  return row && *row ? std::optional(std::string(**row)) : std::nullopt;
}

void Store::set_note(std::string_view name, std::string value) {
  database_->put(RowName(Table::state).tail(name), std::move(value));
}

Status Store::has_room() const { return database_->has_room(); }
void Store::when_durable(Durability durability, Callback<Ok> done) {
  database_->when_durable(durability, std::move(done));
}
std::uint64_t Store::free_disk_bytes() const { return database_->free_bytes(); }
std::string Store::engine_property(const std::string& name) const { return database_->property(name); }

Result<std::optional<StoredCopy>> Store::load(const ObjectKey& key) {
  if (halted_) return *halted_;
  for (const bool live : {true, false}) {
    if (!live && summaries_.of(shard_.view->config->arc_of(key), 1, kMaxCopies).dead == 0) break;
    const Result<std::optional<std::string_view>> row = database_->get(object_row(key, live));
    if (!row) return row.error();
    if (!*row) continue;
    const Result<ObjectValue> value = codec::decode<ObjectValue>(**row);
    if (!value) return malformed(key);
    return std::optional(StoredCopy{value->header, live, value->object});
  }
  return std::optional<StoredCopy>();
}

Result<OpenCopy> Store::open_copy(const ObjectKey& key) {
  const Result<std::optional<StoredCopy>> stored = load(key);
  if (!stored) return stored.error();
  if (!*stored) return OpenCopy{};
  Result<Object> object = codec::decode<Object>((*stored)->object);
  if (!object) return malformed(key);
  OpenCopy copy{(*stored)->header, (*stored)->live, (*stored)->object.size(), {}, std::move(*object)};
  for_each_index_row(key, copy.object, copy.header->filed_at,
                     [&copy](std::string row, const IndexEntry&) { copy.index_rows.push_back(std::move(row)); });
  return copy;
}

void Store::save(const ObjectKey& key, const OpenCopy& copy) { save(key, copy, codec::encode(copy.object)); }

void Store::save(const ObjectKey& key, const OpenCopy& copy, std::string_view encoded) {
  const WallTime now = shard_.earliest_time();
  const Arc arc = shard_.view->config->arc_of(key);
  const bool forget = copy.object.siblings.empty();
  const bool live = copy.object.has_live_sibling(now);
  if (copy.header) unfile(key, arc, copy, forget, live);
  if (forget) return summaries_.save(*database_, arc);

  const ObjectHeader header{{digest_of(key, copy.object), group_of(key.bucket)}, now, listing_of(copy.object, now)};
  database_->put(object_row(key, live), codec::encode(ObjectValue{header, encoded}));
  database_->put(version_row(key, arc), codec::encode(header.version));
  summaries_.add(arc, header.version, live);
  summaries_.save(*database_, arc);
  if (header.listing.next_expiry) database_->put(expiry_row(key, *header.listing.next_expiry), "");
  for_each_index_row(key, copy.object, now, [&](std::string row, const IndexEntry& entry) {
    database_->put(std::move(row), codec::encode(IndexValue{entry.term, header.listing}));
  });
}

// Erasing a row and putting it again in one commit is just the put.
void Store::unfile(const ObjectKey& key, Arc arc, const OpenCopy& copy, bool forget, bool live) {
  summaries_.remove(arc, copy.header->version, copy.live);
  database_->note_replaced(copy.stored_bytes);
  if (forget || live != copy.live) database_->erase(object_row(key, copy.live));
  if (forget) database_->erase(version_row(key, arc));
  if (copy.header->listing.next_expiry) database_->erase(expiry_row(key, *copy.header->listing.next_expiry));
  for (const std::string& row : copy.index_rows) database_->erase(row);
}

Status Store::reindex(const ObjectKey& key) {
  if (Status room = database_->has_room(); !room) return room;
  const Result<OpenCopy> copy = open_copy(key);
  if (!copy) return copy.error();
  save(key, *copy);
  return Ok{};
}

Group Store::group_of(const BucketId& bucket) {
  constexpr std::size_t kCachedBuckets = 4096;
  if (const auto cached = groups_.find(bucket); cached != groups_.end()) return cached->second;
  if (groups_.size() >= kCachedBuckets) groups_.clear();
  const auto copies = static_cast<std::uint8_t>(shard_.view->config->placement.copies.of(bucket));
  return groups_[bucket] = {copies, is_replicated(*shard_.view, bucket)};
}

std::vector<Arc> arcs_of(const ShardContext& shard) {
  std::vector<Arc> arcs;
  for (std::size_t arc = shard.index; arc < kArcCount; arc += shard.shard_count) arcs.push_back(static_cast<Arc>(arc));
  return arcs;
}

}  // namespace kindred
