#pragma once

#include <memory>
#include <vector>

#include "node/options.h"
#include "node/runtime/host.h"
#include "node/storage/engine.h"

namespace kindred {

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

// Ordered rows that one loop owns, with group commit. A change is visible to get() at once, and goes to disk off the
// loop together with all the others made meanwhile; changes made in one task are committed whole or not at all.
//
// A failed commit discards every change that was not yet on disk. The database then refuses changes and goes on
// serving reads, until it has been able to open its files again.
class Database : public std::enable_shared_from_this<Database> {
 public:
  static Result<std::shared_ptr<Database>> open(Host& host, Loop& loop, DatabaseOptions options);
  static std::shared_ptr<Database> over(std::unique_ptr<Engine> engine, Host& host, Loop& loop,
                                        DatabaseOptions options);
  Database(Host& host, Loop& loop, DatabaseOptions options, std::unique_ptr<Engine> engine);
  ~Database();

  // Told when get() may have gone back to older rows: after a failed commit, and after opening again.
  void on_rewound(Task listener) { on_rewound_ = std::move(listener); }
  void on_damage(std::function<void(const Error&)> listener) { on_damage_ = std::move(listener); }

  Result<std::optional<std::string>> get(const std::string& row);

  // Why new data should be refused now, if it should: a full or failing disk, or a long queue for it.
  [[nodiscard]] Status has_room() const;
  void put(std::string row, std::string value) { change(std::move(row), std::move(value)); }
  void erase(std::string row) { change(std::move(row), std::nullopt); }

  // Waits for all changes made so far, even if the caller made none.
  void when_durable(Durability durability, Callback<Ok> done);

  // Runs `walk` off the loop over rows that include all changes made so far. It should stop after about a megabyte.
  template <typename T>
  void scan(std::function<Result<T>(Cursor&)> walk, Callback<T> done) {
    auto result = std::make_shared<Result<T>>(Error{});
    scan_rows(
        [result, walk = std::move(walk)](Cursor& cursor) {
          *result = walk(cursor);
          return result->ok() ? Status(Ok{}) : Status(result->error());
        },
        [result, done = std::move(done)](const Status& status) {
          done(status ? std::move(*result) : Result<T>(status.error()));
        });
  }

  // Blocks the loop, so it is for small tables and for start-up. It sees only what has been committed. `visit` is
  // given the rest of each row's name and its value, and says whether they are well formed.
  Status read_table(std::string_view prefix, const std::function<bool(std::string_view, std::string_view)>& visit);

  [[nodiscard]] bool lost_writes() const { return lost_writes_; }

  // For monitoring. A property is as Engine gives it, or empty while the files cannot be opened.
  [[nodiscard]] std::uint64_t free_bytes() const { return free_bytes_; }
  [[nodiscard]] std::string property(const std::string& name) const { return engine_ ? engine_->property(name) : ""; }

 private:
  struct Batch {
    RowChanges changes;
    std::size_t bytes = 0;
    bool fsync = false;
    std::vector<Callback<Ok>> waiting;
  };

  void change(std::string row, std::optional<std::string> value);
  void schedule_commit();
  void commit();
  void finish_commit(const Status& status);
  void scan_rows(std::function<Status(Cursor&)> walk, Callback<Ok> done);
  void compact(RowRange range);
  void borrow(Lane lane, Task work, Task done);
  void tend();
  void reopen();
  void notice(const Error& error);

  Host& host_;
  Loop& loop_;
  DatabaseOptions options_;
  std::unique_ptr<Engine> engine_;  // Null after a failed attempt to open it again.
  Task on_rewound_;
  std::function<void(const Error&)> on_damage_;

  Batch open_;
  std::optional<Batch> committing_;
  bool commit_posted_ = false;
  bool unsynced_ = false;
  bool changed_since_checkpoint_ = false;
  bool checkpoint_due_ = false;
  bool lost_writes_ = false;

  std::optional<Error> failure_;
  std::uint64_t free_bytes_;
  std::size_t borrowers_ = 0;  // Tasks off the loop that use the engine.
  std::uint64_t erased_ = 0;
  Instant next_compaction_{};
};

}  // namespace kindred
