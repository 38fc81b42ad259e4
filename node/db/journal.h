#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "node/db/row_table.h"
#include "proto/record_file.h"

namespace leveldb {
class Env;
class WritableFile;
}  // namespace leveldb

namespace kindred {

struct JournalPosition {
  std::uint64_t file = 0;
  std::uint64_t bytes = 0;

  auto operator<=>(const JournalPosition&) const = default;
};

// The commits that LevelDB does not have yet, in numbered files in its folder. Every call blocks. One thread at a time
// may use it, except as noted. After a failure it must be opened again, since its file may end in half a record.
class Journal {
 public:
  // A row that the journal sets when it finds that it has lost its end. It stays until a commit erases it.
  static constexpr const char* kLossRow = "!lost";

  // Replays the files from number `first` on into `rows`, and starts the next.
  static Result<std::unique_ptr<Journal>> open(leveldb::Env& files, std::string folder, std::uint64_t first,
                                               RowTable& rows);
  ~Journal();

  Status append(const RowChanges& changes, bool fsync);

  // Fsyncs the present file and starts the next.
  Status roll();

  [[nodiscard]] JournalPosition end() const { return end_; }

  // These may be called on another thread, beside the others.
  Status sync(JournalPosition through) const;
  void remove_files_before(std::uint64_t number) const;

  // A journal that was cut short looks like one that a crash ended. So this notes beside it how far it is fsynced.
  void checkpoint(JournalPosition synced) const;
  [[nodiscard]] static bool has_checkpoint(leveldb::Env& files, const std::string& folder);

 private:
  Journal(leveldb::Env& files, std::string folder);

  [[nodiscard]] std::string path_of(std::uint64_t number) const;
  [[nodiscard]] std::vector<std::uint64_t> numbers() const;
  [[nodiscard]] JournalPosition read_checkpoint() const;
  Status replay(std::uint64_t number, RowTable& rows);
  Status start_file(std::uint64_t number, bool follows_loss);
  Status write_record(bool fsync);

  leveldb::Env& files_;
  std::string folder_;
  std::unique_ptr<leveldb::WritableFile> file_;
  JournalPosition end_;
  RecordWriter records_{RecordLayout::journal};
  bool ended_badly_ = false;  // The last file replayed stopped at a wrong checksum.
};

}  // namespace kindred
