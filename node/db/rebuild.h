#pragma once

#include <functional>
#include <memory>

#include "node/db/engine.h"
#include "node/db/log_folder.h"
#include "node/db/log_replay.h"
#include "node/db/log_space.h"
#include "node/db/options.h"
#include "node/db/released_journal.h"

namespace kindred {

// Where a database's LevelDB is: at first in the database's own folder, and after each rebuild in index.1, index.2 and
// so on below it.
struct IndexFolder {
  std::string database;
  std::uint64_t generation = 0;

  static Result<IndexFolder> find(Files& files, const std::string& database);
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_marked_damaged(Files& files) const;
  void remove_earlier(Files& files) const;
};

// Writes rows in any order to a new LevelDB. It blocks.
class IndexWriter {
 public:
  Status open(Files& files, const std::string& path, std::uint64_t memory_bytes);

  // A failure is reported by flush().
  void put(std::string_view row, std::string_view value);
  Status flush();

  Engine& engine() { return *engine_; }
  void close() { engine_.reset(); }

 private:
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<RowTable> batch_ = std::make_unique<RowTable>();
  Status status_ = Ok{};
};

// Makes a database's index again from its log. The resident rows come from the commits, and DatabaseOptions'
// `rebuild_rows` makes the others, with the functions below. The old index goes only once the new one is durable, so a
// crash just starts the work again. Every call blocks.
class Rebuild {
 public:
  static Status run(Files& files, const DatabaseOptions& options, const LogFolder& folder);

  // As the last commit left them. They may be changed.
  ResidentRows& resident() { return resident_; }

  // Whether a commit before the last is missing, so that the resident rows may be out of date.
  [[nodiscard]] bool has_gap() const { return replayed_.has_gap || journal_.has_gap; }

  // Each sound entry, whether live or not, in no useful order.
  void for_each_entry(const std::function<void(LogPlace, std::string_view)>& visit);

  // Each value of a row that the old index or a commit still shows. Many are out of date.
  Status for_each_old_row(const std::function<void(std::string_view row, std::string_view value)>& visit);

  // For sorting. It is thrown away afterwards.
  IndexWriter& scratch() { return scratch_; }
  [[nodiscard]] Cursor scratch_rows();

  IndexWriter& index() { return index_; }
  LogSpace& space() { return space_; }  // It starts with nothing live.

 private:
  Rebuild(Files& files, const DatabaseOptions& options, IndexFolder old)
      : files_(files), options_(options), old_folder_(std::move(old)) {}

  Status read_resident(const LogFolder& folder);
  void replay_resident(LogPosition from);
  Status open_old_rows();
  Status write_index();

  Files& files_;
  const DatabaseOptions& options_;
  IndexFolder old_folder_;
  LogFiles log_;
  std::uint64_t checkpoint_ = 0;
  Replayed replayed_;
  ResidentRows resident_;
  LogSpace space_;

  std::unique_ptr<Engine> old_index_;  // These four are filled only if they are needed.
  ReplayPoint old_point_;
  RowTable journal_rows_;
  JournalEnd journal_;

  IndexWriter scratch_;
  IndexWriter index_;
};

}  // namespace kindred
