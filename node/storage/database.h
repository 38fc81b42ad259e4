#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "node/options.h"
#include "node/runtime/host.h"
#include "node/storage/cursor.h"
#include "node/storage/journal.h"

namespace kindred {

class Housekeeping;
class Layers;

enum class Durability : std::uint8_t {
  configured,  // As the node's `sync` option says.
  fsynced,     // Whatever it says. For anything on whose word another copy is dropped.
};

struct DatabaseOptions {
  std::string path;
  std::uint64_t memory_bytes = 0;
  SyncMode sync = SyncMode::always;
  Duration sync_interval = std::chrono::seconds(1);
  std::uint64_t disk_reserve_bytes = 0;
};

// Ordered rows that one loop owns, with group commit. A change is visible to get() at once, and goes to disk together
// with all the others made meanwhile; changes made in one task are committed whole or not at all.
//
// A failed commit discards every change that was not yet on disk. The database then refuses changes and goes on
// serving reads, until it has been able to open its files again.
class Database : public std::enable_shared_from_this<Database> {
 public:
  static Result<std::shared_ptr<Database>> open(Host& host, Loop& loop, DatabaseOptions options);
  ~Database();

  // Told when get() may have gone back to older rows: after a failed commit, and after opening again.
  void on_rewound(Task listener) { on_rewound_ = std::move(listener); }
  void on_damage(std::function<void(const Error&)> listener) { on_damage_ = std::move(listener); }

  // The value lasts until the next call.
  Result<std::optional<std::string_view>> get(const std::string& row);

  // Why new data should be refused now, if it should: a full or failing disk, or a long queue for it.
  [[nodiscard]] Status has_room() const;
  void put(std::string row, std::string value) { change(std::move(row), std::move(value)); }
  void erase(std::string row) { change(std::move(row), std::nullopt); }

  // Says that a change made this much of what is stored useless, so that the space is won back.
  void note_replaced(std::uint64_t bytes);

  // Waits for all changes made so far, even if the caller made none.
  void when_durable(Durability durability, Callback<Ok> done);

  // Puts one row and fsyncs it. Only for use before the loop runs.
  Status put_now(std::string row, std::string value);

  // Runs `walk` off the loop over rows that include all changes made so far. It should stop after about a megabyte.
  template <typename T>
  void scan(std::function<Result<T>(Cursor&)> walk, Callback<T> done) {
    auto result = std::make_shared<Result<T>>(Error{});
    scan_rows({[result, walk = std::move(walk)](Cursor& cursor) {
                 *result = walk(cursor);
                 return result->ok() ? Status(Ok{}) : Status(result->error());
               },
               [result, done = std::move(done)](const Status& status) {
                 done(status ? std::move(*result) : Result<T>(status.error()));
               }});
  }

  // Blocks the loop, so it is for small tables and for start-up. It sees only what has been committed. `visit` is
  // given the rest of each row's name and its value, and says whether they are well formed.
  Status read_table(std::string_view prefix, const std::function<bool(std::string_view, std::string_view)>& visit);

  // Whether rows that were on disk may be gone. It stays true, across starts, until forget_loss() is committed.
  [[nodiscard]] bool lost_writes();
  void forget_loss() { erase(Journal::kLossRow); }

  [[nodiscard]] std::uint64_t free_bytes() const { return free_bytes_; }

  // One of LevelDB's own figures, such as "leveldb.stats". Empty if there is none.
  [[nodiscard]] std::string property(const std::string& name) const;

 private:
  struct Batch {
    RowChanges changes;
    std::size_t bytes = 0;
    std::vector<Callback<Ok>> waiting;
  };
  struct Scan {
    std::function<Status(Cursor&)> walk;
    Callback<Ok> done;
  };

  Database(Host& host, Loop& loop, DatabaseOptions options);

  // database.cc: from a change to the disk.
  void change(std::string row, RowChange value);
  void commit();
  void finish_commit(const Status& status, bool rolled);
  void sync();
  void finish_sync(const Status& status, const std::vector<Callback<Ok>>& waiting);
  void go_on(const Status& background);

  // database_scans.cc
  void scan_rows(Scan scan);
  void start_scans();

  // database_upkeep.cc: opening, and failures.
  Status open_layers();
  void borrow(Lane lane, Task work, Task done);
  void tend();
  void fail(const Error& error);
  void reopen();
  void resume_if_flushed();
  void notice(const Error& error);

  Host& host_;
  Loop& loop_;
  DatabaseOptions options_;
  std::unique_ptr<Layers> layers_;  // These two are null after a failed attempt to open them again.
  std::unique_ptr<Housekeeping> housekeeping_;
  Task on_rewound_;
  std::function<void(const Error&)> on_damage_;

  Batch open_;
  std::optional<Batch> committing_;
  bool commit_posted_ = false;
  bool roll_due_ = false;  // The next commit ends the journal's file. No scan starts until it has.
  Instant last_commit_;
  Instant slow_disk_until_{};

  JournalPosition committed_;
  JournalPosition synced_;  // By sync(), which also notes a checkpoint.
  std::vector<Callback<Ok>> waiting_for_sync_;
  bool syncing_ = false;

  std::vector<Scan> waiting_scans_;
  std::size_t running_scans_ = 0;

  std::optional<Error> background_failure_;  // Fails the next commit.
  std::optional<Error> failure_;
  bool reopened_ = false;  // Since that failure.
  Instant next_reopening_{};
  std::uint64_t free_bytes_;
  std::size_t borrowers_ = 0;  // Tasks off the loop that use the layers.
};

}  // namespace kindred
