#pragma once

#include <functional>
#include <memory>

#include "node/db/group_commit.h"
#include "node/db/scan_queue.h"
#include "node/db/sync_state.h"
#include "node/runtime/durability.h"
#include "node/runtime/host.h"

namespace kindred {

class Housekeeping;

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
  struct Failure {
    Error error;
    bool reopened = false;  // Changes are taken again once the old journal files have been flushed.
  };

  Database(Host& host, Loop& loop, DatabaseOptions options);
  Status open_layers();

  void change(std::string row, RowChange value);
  void commit();
  void finish_commit(const Status& status, bool rolled);
  void sync();
  void scan_rows(ScanQueue::Scan scan);
  void finish_scan(const ScanQueue::Outcome& outcome, const Callback<Ok>& done);

  // Starts whatever the end of a commit, or of some work in the background, has made possible.
  void start_due_work(const Status& background);

  // As Loop::offload(), and the layers stay open until `done` has run.
  void offload(Lane lane, Task work, Task done);

  void schedule_tick();
  void tick();
  void fail(const Error& error);
  void reopen();
  void resume_if_flushed();
  void report_if_damage(const Error& error);

  Host& host_;
  Loop& loop_;
  DatabaseOptions options_;
  std::unique_ptr<Layers> layers_;  // These two are null after a failed attempt to open them again.
  std::unique_ptr<Housekeeping> housekeeping_;
  GroupCommit commits_;
  SyncState syncs_;
  ScanQueue scans_;
  Task on_rewound_;
  std::function<void(const Error&)> on_damage_;

  bool commit_posted_ = false;
  bool roll_due_ = false;  // The next commit ends the journal's file. No scan starts until it has.
  Instant last_commit_;
  Instant off_loop_until_{};
  std::size_t offloaded_ = 0;  // Tasks off the loop that use the layers.

  std::optional<Error> background_failure_;  // Fails the next commit.
  std::optional<Failure> failure_;
  Instant next_reopening_{};
  std::uint64_t free_bytes_;
};

}  // namespace kindred
