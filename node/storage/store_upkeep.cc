// Opening a store, and what it does when its disk fails it.
#include <utility>

#include "node/storage/store.h"
#include "proto/codec.h"

namespace kindred {
namespace {

std::string state_row() { return RowName(Table::state).tail("store"); }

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
    // Its mark starts above any that the generation before it gave out.
    const std::uint64_t mark = std::uint64_t{generations_.current()} << 32;
    change_state(
        [&](StoreState& state) { state = {.owner = shard_.view->self, .mark = mark, .unfilled = ArcSet::all()}; });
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

}  // namespace kindred
