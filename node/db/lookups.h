#pragma once

#include <map>
#include <memory>
#include <vector>

#include "node/db/layers.h"
#include "node/db/value_log.h"
#include "node/runtime/loop.h"

namespace kindred {

// How far a lookup goes before it gives ErrorCode::cold.
enum class Reach {
  system_cache,  // It also asks LevelDB, for as long as the operating system has the blocks in memory.
  own_memory,    // For many rows at once, which are better searched for on another thread.
};

// Reads single rows and entries without ever making the loop wait for the disk. What is not in memory is fetched on
// the loop's pool of readers, and the work that needed it is then tried again from its start.
class Lookups {
 public:
  // `on_damage` is told of damage to the index.
  Lookups(Loop& loop, Offload offload, std::function<void(const Error&)> on_damage)
      : loop_(loop), offload_(std::move(offload)), on_damage_(std::move(on_damage)) {}

  // While it is suspended, everything is cold. Work waits for a few seconds, and then fails with `why`.
  void resume(Layers& layers, ValueLog& log);
  void suspend(Error why);

  // The results last until the next call of the same function.
  Result<RowView> get(const std::string& row, Reach reach);
  Result<std::string_view> read(LogPlace place);

  // Calls `attempt` until it returns true, with all at hand that it found cold before. Then calls `done` in that task.
  void run(std::function<bool()> attempt, Callback<Ok> done);

  // Runs `task` once all work that has been given to run() so far has ended.
  void after_pending(Task task);

  // Call this about once a second.
  void tick();
  [[nodiscard]] bool is_out_of_patience() const;

  [[nodiscard]] std::uint64_t fetches() const { return fetches_; }

 private:
  struct Job {
    std::uint64_t id = 0;
    std::function<bool()> attempt;
    Callback<Ok> done;
    std::uint64_t flushes = 0;  // `rows` may be out of date once the layers' count differs.
    std::map<std::string, Result<RowChange>> rows;
    std::map<LogPlace, Result<std::string>> entries;
    std::vector<std::string> missed_rows;
    std::vector<LogPlace> missed_entries;
  };

  void try_job(const std::shared_ptr<Job>& job);
  void fetch_missed(const std::shared_ptr<Job>& job);
  void finish(const Job& job, const Status& status);
  Error index_failed(const Error& error);

  Loop& loop_;
  Offload offload_;
  std::function<void(const Error&)> on_damage_;
  Layers* layers_ = nullptr;  // These two are null while it is suspended.
  ValueLog* log_ = nullptr;
  Error why_suspended_;
  Instant suspended_at_{};

  Job* attempting_ = nullptr;
  std::uint64_t last_job_ = 0;
  std::set<std::uint64_t> pending_;
  std::vector<std::shared_ptr<Job>> waiting_;    // For resume().
  std::multimap<std::uint64_t, Task> barriers_;  // By the last job that each waits for.
  std::uint64_t fetches_ = 0;
  std::string row_;
  std::string entry_;
};

}  // namespace kindred
