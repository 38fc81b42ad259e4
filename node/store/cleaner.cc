#include "node/store/cleaner.h"

#include <algorithm>

#include "node/store/reading.h"
#include "node/store/sweeps.h"
#include "proto/codec.h"

namespace kindred {
namespace {

using Entries = std::vector<LogKeeper::Entry>;

constexpr double kStartsAt = 0.9;  // Of the garbage that is allowed.

// Empties one file. It fails if the database is opened again meanwhile.
class FileCleaning {
 public:
  FileCleaning(ShardContext& shard, Store& store, std::shared_ptr<LogKeeper::Victim> victim,
               std::function<double()> share_of_time)
      : shard_(shard),
        store_(store),
        rewinds_(store.rewinds()),
        victim_(std::move(victim)),
        share_of_time_(std::move(share_of_time)) {}

  Async<Ok> run() {
    const std::uint64_t most_bytes = std::min(shard_.options.memory_bytes / shard_.store_count / 64, 4 * kMiB);
    for (bool more = true; more;) {
      const auto needed = std::make_shared<Entries>();
      for (std::uint64_t bytes = 0; more && bytes < most_bytes;) {
        Entries entries = co_await read_entries();
        more = !entries.empty();
        const auto keep = [&](std::size_t index) {
          bytes += entries[index].place.size;
          needed->push_back(std::move(entries[index]));
        };
        co_await for_each_needed(entries, 0, keep,
                                 [&keep](std::size_t index, std::string, ObjectValue) { keep(index); });
        co_await rest();
      }
      if (!needed->empty()) co_await move(needed);
    }
    co_return co_await give_up_file();
  }

 private:
  using MarkerVisitor = std::function<void(std::size_t index)>;
  using RowVisitor = std::function<void(std::size_t index, std::string row, ObjectValue value)>;
  static constexpr std::size_t kEntriesInTurn = 256;

  [[nodiscard]] Status can_go_on() const {
    if (store_.rewinds() == rewinds_ && store_.database().log_keeper() != nullptr) return Ok{};
    return Error{ErrorCode::unavailable, "the store is being opened again"};
  }
  LogSpace& space() { return store_.database().log()->space(); }

  // Between steps, for as long as keeps the work to its share of the time.
  Async<Ok> rest() {
    constexpr Duration kLongestRest = std::chrono::milliseconds(100);
    const auto owed = std::chrono::duration_cast<Duration>((shard_.loop.now() - resumed_) * (1 / share_of_time_() - 1));
    co_await sleep_for(shard_.loop, std::min(owed, kLongestRest));
    resumed_ = shard_.loop.now();
    co_return Ok{};
  }

  Async<Entries> read_entries() {
    return Async<Entries>([this](Callback<Entries> done) {
      if (const Status open = can_go_on(); !open) return done(open.error());
      store_.database().log_keeper()->read_entries(victim_, std::move(done));
    });
  }

  Status visit_if_needed(const LogKeeper::Entry& stored, std::size_t index, const MarkerVisitor& visit_marker,
                         const RowVisitor& visit_row) {
    const std::optional<LogEntry> entry = LogEntry::parse(stored.body);
    if (!entry) return Ok{};
    if (entry->is_marker()) {
      if (entry->heading.first_file() >= victim_->oldest_marker) visit_marker(index);
      return Ok{};
    }
    for (const Table table : {Table::live, Table::dead}) {
      std::string row = RowName(table).tail(entry->heading.name);
      const Result<std::optional<std::string_view>> bytes = store_.database().get(row, Reach::own_memory);
      if (!bytes) return bytes.error();
      if (!*bytes) continue;
      const Result<ObjectValue> value = codec::decode<ObjectValue>(**bytes);
      if (value && value->place == stored.place) visit_row(index, std::move(row), *value);
      break;
    }
    return Ok{};
  }

  // Of one turn's worth of entries from `first` on, visits once each that is a needed marker or that a row points to.
  // The rows that are cold are fetched together.
  Async<Ok> for_each_needed(const Entries& entries, std::size_t first, MarkerVisitor visit_marker,
                            RowVisitor visit_row) {
    std::vector<std::size_t> left;
    for (std::size_t index = first; index < std::min(entries.size(), first + kEntriesInTurn); ++index) {
      left.push_back(index);
    }
    const auto attempt = [&]() -> Status {
      Status outcome = can_go_on();
      std::erase_if(left, [&](std::size_t index) {
        if (!outcome && !is_cold(outcome)) return false;
        const Status status = visit_if_needed(entries[index], index, visit_marker, visit_row);
        if (!status) outcome = status;
        return status.ok();
      });
      return outcome;
    };
    co_return co_await store_.fetching<Ok>(attempt);
  }

  // A key may be written while its entry is being moved, so each row is looked at again.
  Async<Ok> move(std::shared_ptr<const Entries> entries) {
    const auto write = [this, &entries](Callback<std::vector<LogPlace>> done) {
      store_.database().log_keeper()->move_entries(entries, victim_->since, std::move(done));
    };
    co_await can_go_on();
    const std::vector<LogPlace> places = co_await Async<std::vector<LogPlace>>(write);
    const MarkerVisitor count_marker = [&](std::size_t index) {
      space().add_marker(places[index], LogEntry::parse((*entries)[index].body)->heading.first_file());
    };
    const RowVisitor repoint = [&](std::size_t index, std::string row, ObjectValue value) {
      space().release(*std::exchange(value.place, places[index]));
      space().change(places[index].file).live += places[index].size;
      shard_.counters.cleaner_moved_bytes += places[index].size;
      store_.database().repoint(std::move(row), codec::encode(value));
    };
    for (std::size_t first = 0; first < entries->size(); first += kEntriesInTurn) {
      co_await for_each_needed(*entries, first, count_marker, repoint);
      // Not for safety, but so that no more waits for the disk than clients' writes would mind.
      co_await store_.until_durable(Durability::configured);
      co_await rest();
    }
    co_return Ok{};
  }

  // If a part of the file could not be read, rows may still point there.
  Async<Ok> give_up_file() {
    const std::uint64_t file = victim_->file->number();
    const auto is_in_use = [this, file] {
      return !victim_->scanner->has_read_all() && space().files().contains(file) && space().files().at(file).live > 0;
    };
    co_await can_go_on();
    bool found = false;
    for (std::string position; is_in_use();) {
      KeyPage page = co_await read_keys_in_file(store_, file, position);
      found |= !page.keys.empty();
      const auto check = [&](std::size_t index) { return store_.check_entry(page.keys[index]); };
      co_await fetching_each(store_, page.keys.size(), check);
      co_await can_go_on();
      position = std::move(page.next);
      if (position.empty()) break;
    }
    if (found && is_in_use())
      co_return Error{ErrorCode::io, victim_->file->name().text() + " reads differently each time"};
    if (space().files().contains(file)) space().change(file).live = space().change(file).markers = 0;
    co_return Ok{};
  }

  ShardContext& shard_;
  Store& store_;
  std::uint64_t rewinds_;
  std::shared_ptr<LogKeeper::Victim> victim_;
  std::function<double()> share_of_time_;
  Instant resumed_ = shard_.loop.now();
};

}  // namespace

Cleaner::Cleaner(ShardContext& shard, Store& store)
    : shard_(shard),
      store_(store),
      cleaning_(shard.loop, shard.log, "cleaning", std::chrono::seconds(1), [this] { return clean(); }),
      logging_(shard.loop, shard.log, "logging objects", std::chrono::minutes(1), [this] { return log_objects(); }) {
  if (!store_.state().all_logged) logging_.wake();
  store_.on_rewound([this] { logging_.wake(); });
}

// The more garbage is allowed, the emptier the files that are cleaned, and the less is written. The share for a busy
// store keeps its folder within twice its values. Moving an entry costs a row as well, so small ones are allowed more.
std::uint64_t Cleaner::allowed_garbage(bool idle) const {
  constexpr std::uint64_t kGarbageForEachKey = 600;
  if (const Status room = store_.has_room(); !room && room.error().code == ErrorCode::disk_full) return 0;
  const std::uint64_t live = store_.figures().live_log_bytes;
  const std::uint64_t memory = shard_.options.memory_bytes / shard_.store_count;
  if (idle) return std::max(live / 4, std::min(memory / 64, kMiB));
  return std::max(
      {live / 100 * 53, store_.summaries().total().keys() * kGarbageForEachKey, std::min(memory / 16, 48 * kMiB)});
}

// Cleaning in bursts would hold clients up, so it starts a little early and slowly, and speeds up as garbage nears its
// limit. It then runs all the time, at the pace at which garbage is made. It also keeps to that pace when writes have
// paused, for as long as reads go on.
double Cleaner::share_of_time() {
  constexpr double kLeastShare = 0.05;
  constexpr Duration kUnreadAfter = std::chrono::seconds(1);
  if (std::exchange(reads_seen_, store_.reads()) != store_.reads()) unread_from_ = shard_.loop.now() + kUnreadAfter;
  if (paused_ || (store_.database().is_idle() && shard_.loop.now() >= unread_from_)) return 1;
  const auto allowed = static_cast<double>(allowed_garbage(false));
  if (allowed == 0 || store_.database().log() == nullptr) return 1;
  const LogSpace::Totals log = store_.database().log()->space().totals();
  const double fullness = static_cast<double>(log.length - std::min(log.length, log.live)) / allowed;
  return std::clamp((fullness - kStartsAt) / (1 - kStartsAt), kLeastShare, 1.0);
}

Async<Ok> Cleaner::pause() {
  paused_ = true;
  return Async<Ok>(std::bind_front(&PeriodicJob::run_then, &cleaning_));
}

Async<Ok> Cleaner::clean() {
  while (!paused_ && !store_.halted() && store_.database().log_keeper() != nullptr) {
    const bool idle = store_.database().is_idle();
    const auto tolerated =
        static_cast<std::uint64_t>((idle ? 1 : kStartsAt) * static_cast<double>(allowed_garbage(idle)));
    std::shared_ptr<LogKeeper::Victim> victim = store_.database().log_keeper()->choose_victim(tolerated);
    if (!victim) break;
    FileCleaning cleaning(shard_, store_, std::move(victim), [this] { return share_of_time(); });
    co_await cleaning.run();
  }
  co_return Ok{};
}

Async<Ok> Cleaner::log_objects() {
  if (store_.state().all_logged) co_return Ok{};
  const std::uint64_t rewinds = store_.rewinds();
  std::string position;
  do {
    const Instant began = shard_.loop.now();
    co_await store_.has_room();
    KeyPage page = co_await read_keys_in_file(store_, std::nullopt, position);
    const auto log = [&](std::size_t index) { return store_.reindex(page.keys[index]); };
    co_await fetching_each(store_, page.keys.size(), log);
    position = std::move(page.next);
    co_await sleep_for(shard_.loop, 3 * (shard_.loop.now() - began));  // It gets a quarter of the time.
  } while (!position.empty());
  if (rewinds == store_.rewinds()) store_.change_state([](StoreState& state) { state.all_logged = true; });
  co_return Ok{};
}

}  // namespace kindred
