#pragma once

#include <map>
#include <memory>

#include "node/db/generations.h"
#include "node/db/index_figures.h"
#include "node/db/log_file.h"
#include "node/runtime/coroutine.h"
#include "node/runtime/durability.h"
#include "node/runtime/room.h"
#include "node/store/store_state.h"
#include "node/store/summaries.h"
#include "node/view/shard_context.h"
#include "node/view/view.h"
#include "ring/arc_set.h"

namespace kindred {

class Database;

// How much of a key is loaded.
enum class Detail {
  outline,  // The clock, and the siblings' dots, times and index entries. It reads no value.
  values,
};

// One key as a store holds it.
struct StoredCopy {
  ObjectHeader header;
  bool live = false;        // Which table it is in.
  std::string_view object;  // Encoded, as peers are sent it. It lasts until the store is next used.
  bool is_outline = false;  // Never, if the values were asked for with no limit.
  std::optional<LogPlace> place;
  std::uint64_t sequence = 0;
  std::size_t row_bytes = 0;

  // About the size of the whole object.
  [[nodiscard]] std::uint64_t bytes() const { return place ? place->size : object.size(); }
};

// A key's copy, loaded in order to be changed in the same task.
struct OpenCopy {
  std::optional<ObjectHeader> header;  // Empty if the store has no copy.
  StoredCopy stored;                   // Without its object.
  std::vector<std::string> secondary_rows;
  Object object;
};

template <typename T>
[[nodiscard]] bool is_cold(const Result<T>& result) {
  return !result && result.error().code == ErrorCode::cold;
}

struct StoreFigures {
  std::uint64_t log_bytes = 0;
  std::uint64_t live_log_bytes = 0;
  std::uint64_t disk_fetches = 0;  // These two count from the start.
  std::uint64_t index_rebuilds = 0;
  std::uint64_t history_bytes = 0;
  WallTime history_horizon;  // Changes before this time may be missing. Zero if none is.
  Duration history_length{};
};

// A shard's objects, with the versions, summaries, index entries and expiry times that are committed with them.
class Store {
 public:
  // A store that could not be rebuilt exactly, or was another node's, is set aside for an empty one. It blocks.
  static Result<std::unique_ptr<Store>> open(Host& host, ShardContext& shard);

  // These never wait for the disk, and give ErrorCode::cold instead. Call them within fetching(). If they find a value
  // damaged, they store and give its siblings as lost ones. Values in the log that are over `most_bytes` are not read.
  Result<std::optional<StoredCopy>> load(const ObjectKey& key, Detail detail, std::uint64_t most_bytes = 0);
  Result<OpenCopy> open_copy(const ObjectKey& key, Detail detail);

  // Calls `attempt` again for as long as it is cold, each time after reading from the disk what it lacked. So it must
  // change nothing before it has loaded all that it needs. The result is given in the task of the last attempt.
  template <typename T>
  Async<T> fetching(std::function<Result<T>()> attempt) {
    return Async<T>([this, attempt = std::move(attempt)](Callback<T> done) mutable {
      const auto result = std::make_shared<Result<T>>(Error{});
      retry_while_cold([result, attempt = std::move(attempt)] { return !is_cold(*result = attempt()); },
                       [result, done = std::move(done)](const Status& status) {
                         done(status ? std::move(*result) : Result<T>(status.error()));
                       });
    });
  }

  // Ends once all work that is within fetching() now has ended.
  Async<Ok> after_fetches();

  // Stores `copy.object`, or forgets the key if it has no siblings. `copy` must come from open_copy() in this task, and
  // no sibling of an outline may be left in it. The second form is given the object as it is already encoded, and
  // an encoded Cause if the change is an event of the feed.
  void save(const ObjectKey& key, const OpenCopy& copy);
  void save(const ObjectKey& key, const OpenCopy& copy, std::string_view encoded, std::string_view cause = {});

  // Saves the copy unchanged, in the tables and group where it now belongs, and logs it if it is not. It may be cold.
  Status reindex(const ObjectKey& key);

  // Reads the key's entry in the log, and writes another if that is damaged. It may be cold.
  Status check_entry(const ObjectKey& key);

  // Told, in a later task, whenever a key's values have been found damaged.
  void on_value_lost(Task listener) { on_value_lost_ = std::move(listener); }

  [[nodiscard]] Group group_of(const BucketId& bucket);
  [[nodiscard]] const Summaries& summaries() const { return summaries_; }

  [[nodiscard]] const StoreState& state() const { return state_; }
  // Whether any arc of this shard has yet to be refilled.
  [[nodiscard]] bool has_unfilled_arcs() const;
  void change_state(const std::function<void(StoreState&)>& change);

  // A small value that a layer above keeps with this store's data. It is committed like any change.
  [[nodiscard]] std::optional<std::string> note(std::string_view name);
  void set_note(std::string_view name, std::string value);

  // Why changes should be refused now, if they should: a full or failing disk, or a long queue for it.
  [[nodiscard]] Status has_room(RoomFor purpose = RoomFor::new_data) const;

  // Waits for all changes made so far, even if the caller made none.
  void when_durable(Durability durability, Callback<Ok> done);
  Async<Ok> until_durable(Durability durability);  // The same, for a coroutine.

  [[nodiscard]] std::uint64_t free_disk_bytes() const;
  [[nodiscard]] StoreFigures figures() const;

  // One of LevelDB's own figures, such as "leveldb.stats". Empty if there is none.
  [[nodiscard]] IndexFigures index_figures() const;

  // For the other files of this folder.
  Database& database() { return *database_; }
  Loop& loop() { return shard_.loop; }
  [[nodiscard]] WallTime now() const { return shard_.earliest_time(); }

  // The time of its first event, or the present if there has been none.
  [[nodiscard]] WallTime history_began() const { return state_.first_event != WallTime() ? state_.first_event : now(); }

  // Told when the store may have lost writes that it showed earlier.
  void on_rewound(Task listener) { rewound_listeners_.push_back(std::move(listener)); }

  // Rises just before those listeners are told. Work that spans tasks checks that it has not.
  [[nodiscard]] std::uint64_t rewinds() const { return rewinds_; }

  // Reads and listings count themselves here, so that the cleaner can give way to them.
  void note_read() { ++reads_; }
  [[nodiscard]] std::uint64_t reads() const { return reads_; }

  // Rises each time that the shard's store is set aside.
  [[nodiscard]] std::uint32_t generation() const { return generations_.current(); }

  // Halts, and has the node restart with an empty store. Salvage takes nothing of this one on trust.
  void set_aside(const std::string& why);

  // From now on every load fails.
  void halt(Error why) { halted_ = std::move(why); }
  [[nodiscard]] const std::optional<Error>& halted() const { return halted_; }

 private:
  Store(Host& host, ShardContext& shard);

  Status open_database();
  Status read_state();
  Status start_afresh(const std::string& why);
  void handle_rewind();
  void retry_while_cold(std::function<bool()> attempt, Callback<Ok> done);

  Result<std::optional<StoredCopy>> load_row(const ObjectKey& key);
  Result<StoredCopy> replace_entry(const ObjectKey& key, const StoredCopy& stored, const Error& damage);
  void unfile(const ObjectKey& key, Arc arc, const OpenCopy& copy, bool live);
  void file(const ObjectKey& key, Arc arc, const ObjectHeader& header, const Object& object, std::string row);

  Host& host_;
  ShardContext& shard_;
  Generations generations_;
  std::shared_ptr<Database> database_;
  StoreState state_;
  Summaries summaries_;
  std::map<BucketId, Group> groups_;  // A cache.
  std::vector<Task> rewound_listeners_;
  std::uint64_t rewinds_ = 0;
  std::uint64_t reads_ = 0;
  std::optional<Error> halted_;
  Task on_value_lost_;
  std::string replacement_;  // What replace_entry() last gave.
};

// Runs `job` for each index below `count`, in order and within Store::fetching(), until one fails. It lets the loop's
// other work have its turn in between.
Async<Ok> fetching_each(Store& store, std::size_t count, std::function<Status(std::size_t)> job);

// The arcs that this shard holds, if its node owns them.
[[nodiscard]] std::vector<Arc> arcs_of(const ShardContext& shard);

}  // namespace kindred
