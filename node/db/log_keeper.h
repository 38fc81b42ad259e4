#pragma once

#include <memory>
#include <vector>

#include "node/db/history.h"
#include "node/db/value_log.h"
#include "node/runtime/loop.h"

namespace kindred {

// A log's work in the background: having the next file ready, removing or reusing files that hold nothing that is
// needed, and reading and writing for the cleaner.
class LogKeeper {
 public:
  // `commit_space` commits the changes to the log's space, and answers once all changes so far are fsynced.
  // `progressed` is told whenever some work has ended. `history` is null if none is kept.
  LogKeeper(ValueLog& log, History* history, std::uint64_t memory_bytes, Offload offload,
            std::function<void(Callback<Ok>)> commit_space, Callback<Ok> progressed);

  struct Conditions {
    std::uint64_t free_bytes = 0;
    bool has_room = false;  // For more than the data needs.
    bool idle = false;
    std::uint64_t flushed_file = 0;  // The files of commits before this one are not replayed at a start.
  };

  // Call tick() about once a second, note_commit() for each commit, and advance() when a file may be due.
  void tick(const Conditions& conditions);
  void note_commit(std::uint64_t bytes, bool fsynced);
  void advance(const Conditions& conditions);

  // Frees the reserve, the spare files and the history.
  void release_reserve();

  // For a purge: removes the spares, makes no more, and has the cleaner's next entries go to a new file.
  void stop_reuse();
  void allow_reuse() { may_reuse_ = true; }

  // The size of a new file: larger for a larger or busier log.
  [[nodiscard]] std::uint64_t file_size() const { return file_size_; }

  // A file that is being cleaned.
  struct Victim {
    std::shared_ptr<LogFile> file;
    std::unique_ptr<RecordScanner> scanner;
    std::uint64_t since = 0;          // For what is moved out of it. See FileUse.
    std::uint64_t oldest_marker = 0;  // Markers that were first written in an earlier file need not be moved.
    std::vector<std::uint32_t> released;
  };
  struct Entry {
    LogPlace place;
    std::string body;
  };

  // Null if cleaning is not worth while. One file is cleaned at a time.
  std::shared_ptr<Victim> choose_victim(std::uint64_t allowed_garbage);
  [[nodiscard]] bool is_cleaning() const { return !victim_.expired(); }

  // A few hundred entries that may be needed. None after the last.
  void read_entries(const std::shared_ptr<Victim>& victim, Callback<std::vector<Entry>> done);

  // Writes the entries apart from new commits, so that what stays unchanged for long is seldom moved again. They are
  // fsynced when `done` is told their new places, and are not yet counted as live there.
  void move_entries(std::shared_ptr<const std::vector<Entry>> entries, std::uint64_t since,
                    Callback<std::vector<LogPlace>> done);

 private:
  [[nodiscard]] bool may_go(std::uint64_t number) const;
  void prepare_next_file();
  void shrink_unused_files();
  void remove_spares();
  void adjust_reserve();
  void remove_empty_files();
  void remove_unread_files();
  void finish_removal(std::uint64_t number, const Status& status);
  bool takes_spare(const LogFile::Name& name, std::uint64_t size);
  void trim_history(bool has_room);

  ValueLog& log_;
  History* history_;
  std::uint64_t smallest_file_;
  Offload offload_;
  std::function<void(Callback<Ok>)> commit_space_;
  Callback<Ok> progressed_;
  Conditions conditions_;

  std::uint64_t file_size_;
  std::uint64_t recent_bytes_ = 0;  // These two are since the last tick, which fsyncs too.
  std::uint64_t recent_fsyncs_ = 1;
  bool fsyncs_are_large_ = false;

  enum class Preparing { no, under_way, failed } preparing_ = Preparing::no;
  std::optional<std::uint64_t> reserve_size_;  // Empty until it has been looked at.
  bool adjusting_reserve_ = false;

  struct Spare {
    std::uint64_t number = 0;
    std::uint64_t size = 0;
  };
  std::vector<Spare> spares_;
  bool may_reuse_ = true;
  std::vector<std::shared_ptr<LogFile>> leaving_;  // They wait for their last readers.

  std::weak_ptr<Victim> victim_;
  std::shared_ptr<LogFile> moved_;  // Where the cleaner writes.
  std::uint64_t moved_bytes_ = 0;
};

}  // namespace kindred
