#pragma once

#include <functional>
#include <memory>

#include "node/db/commit_spacing.h"
#include "node/db/group_commit.h"
#include "node/db/log_keeper.h"
#include "node/db/log_reader.h"
#include "node/db/lookups.h"
#include "node/db/recovery.h"
#include "node/db/scan_queue.h"
#include "node/db/sync_state.h"
#include "node/runtime/host.h"
#include "node/runtime/room.h"

namespace kindred {

class Housekeeping;

// Ordered rows, and a log of entries that they point to, which one loop owns. A change is visible at once, and goes to
// disk together with all the others made meanwhile; changes made in one task are committed whole or not at all.
//
// A failed commit discards every change that was not yet on disk. The database then refuses changes and goes on
// serving reads, until it has been able to open its files again. If it finds its index damaged, it rebuilds that.
class Database : public std::enable_shared_from_this<Database> {
 public:
  // It blocks.
  static Result<std::shared_ptr<Database>> open(Host& host, Loop& loop, DatabaseOptions options);
  ~Database();

  // Told when get() may have gone back to older rows: after a failed commit, and after opening again.
  void on_rewound(Task listener) { on_rewound_ = std::move(listener); }

  // These two never wait for the disk, and give ErrorCode::cold instead. A resident row is never cold. The bytes last
  // until the next call.
  Result<std::optional<std::string_view>> get(const std::string& row, Reach reach = Reach::system_cache);
  Result<std::string_view> read_entry(LogPlace place) { return lookups_.read(place); }
  Lookups& lookups() { return lookups_; }

  // The resident rows that have been committed. `visit` is given the rest of each row's name and its value, and says
  // whether they are well formed.
  Status read_table(std::string_view prefix, const std::function<bool(std::string_view, std::string_view)>& visit);

  // Why changes should be refused now, if they should: a full or failing disk, or a long queue for it.
  [[nodiscard]] Status has_room(RoomFor purpose = RoomFor::new_data) const;

  void put(std::string row, std::string value) { change(std::move(row), std::move(value), Change::activity); }
  void erase(std::string row) { change(std::move(row), std::nullopt, Change::activity); }

  // As put(), for the cleaner, whose work does not keep the database from being idle.
  void repoint(std::string row, std::string value) { change(std::move(row), std::move(value), Change::upkeep); }

  // These are null while changes are dropped, and others after on_rewound(). Whoever adds an entry to the log counts
  // it in its space, and changes a row in the same task.
  ValueLog* log() { return is_writable() ? open_->log.get() : nullptr; }
  LogKeeper* log_keeper() { return is_writable() && !damage_ ? keeper_.get() : nullptr; }

  // Says that a change made this much of the index useless, so that the space is won back.
  void note_replaced(std::uint64_t bytes);

  // Waits for all changes made so far, even if the caller made none.
  void when_durable(Durability durability, Callback<Ok> done);

  // Puts one row and fsyncs it. Only for use before the loop runs.
  Status put_now(std::string row, std::string value);

  // Runs `walk` off the loop over rows that include all changes made so far. It should stop after about a megabyte.
  void scan(std::function<Status(Cursor&)> walk, Callback<Ok> done);

  // Runs `work` off the loop over the history and the commits that have been written.
  void read_log(std::function<void(LogReader&)> work, Callback<Ok> done);
  [[nodiscard]] bool log_ends_with(LogPlace record) const;
  [[nodiscard]] HistoryHorizon history_horizon() const { return history_ ? history_->horizon() : HistoryHorizon{}; }
  [[nodiscard]] std::uint64_t history_bytes() const { return history_ ? history_->bytes() : 0; }

  // Whether rows that were on disk may be gone. It stays true, across starts, until forget_loss() is committed.
  [[nodiscard]] bool lost_writes();
  void forget_loss() { erase(kLossRow); }

  // Whether nothing has been changed for a few seconds.
  [[nodiscard]] bool is_idle() const;

  [[nodiscard]] std::uint64_t free_bytes() const { return free_bytes_; }
  [[nodiscard]] std::uint64_t rebuilds() const { return rebuilds_; }
  [[nodiscard]] IndexFigures index_figures() const;

  // It blocks. For tests that look at all rows.
  [[nodiscard]] Result<std::function<Cursor()>> cursors() const;

 private:
  friend class PurgeSteps;

  Database(Host& host, Loop& loop, DatabaseOptions options);
  void adopt(Recovered recovered);
  [[nodiscard]] bool is_writable() const { return open_ && !failure_; }

  enum class Change { activity, upkeep };
  void change(std::string row, RowChange value, Change kind);
  void commit_soon();
  void commit_after(Duration delay);
  void commit();
  const ValueLog::Write& start_commit();
  void finish_commit(const ValueLog::Write& write, const Status& status, bool fsynced);
  void sync();
  void finish_scan(const ScanQueue::Outcome& outcome, ScanQueue::Scan scan);

  // Starts whatever the end of a commit, or of some work in the background, has made possible.
  void start_due_work(const Status& background);
  [[nodiscard]] bool has_space_for_data() const;
  [[nodiscard]] LogKeeper::Conditions conditions() const;

  // As Loop::offload(), and the files stay open until `done` has run.
  void offload(Lane lane, Task work, Task done);

  void schedule_tick();
  void tick();
  void fail(const Error& error);
  void note_damage(const Error& error);
  void begin_closing(Error why);
  void reopen_when_quiet();
  void finish_reopening(Result<Recovered> recovered, Instant began);

  Host& host_;
  Loop& loop_;
  DatabaseOptions options_;
  std::optional<Recovered> open_;  // These four are empty while the files are being opened again.
  std::unique_ptr<Housekeeping> housekeeping_;
  std::unique_ptr<History> history_;
  std::unique_ptr<LogKeeper> keeper_;
  GroupCommit commits_;
  CommitSpacing spacing_;
  SyncState syncs_;
  Lookups lookups_;
  ScanQueue scans_;
  Task on_rewound_;

  bool commit_posted_ = false;
  bool commit_timer_is_set_ = false;
  bool active_since_tick_ = false;
  Instant last_activity_;
  Instant off_loop_until_{};
  std::optional<Instant> held_back_since_;  // The open batch, by a flush.
  std::size_t offloaded_ = 0;

  std::optional<Error> background_failure_;  // Fails the next commit.
  std::optional<Error> failure_;
  std::optional<Error> damage_;   // To the index.
  std::optional<Error> closing_;  // Why the files are to be opened again. No new work starts on them.
  Instant next_reopening_{};
  std::uint64_t openings_ = 0;
  std::uint64_t rebuilds_ = 0;

  std::uint64_t free_bytes_;
  std::uint64_t written_since_measured_ = 0;
};

}  // namespace kindred
