#pragma once

#include <memory>
#include <string>

#include "node/db/commit_record.h"
#include "node/db/cursor.h"
#include "node/db/index_figures.h"
#include "node/db/pace.h"

namespace leveldb {
class Cache;
class DB;
class FilterPolicy;
}  // namespace leveldb

namespace kindred {

class EngineFiles;

// What an index needs replayed to be up to date.
struct ReplayPoint {
  std::uint64_t journal = 1;       // The first file of released_journal.h.
  std::optional<LogPosition> log;  // Empty until the first flush, which also takes in all of that journal.
};

// One open LevelDB, without its write-ahead log, since the database's own log has every row. What is written is
// durable only after set_replay_point(). Every call blocks, and may come from any thread.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> open(Files& files, const std::string& path, std::uint64_t memory_bytes,
                                              bool may_create);

  // Opens what can be read of a damaged one. Rows may be missing, and older ones may show in their place.
  static Result<std::unique_ptr<Engine>> open_remains(Files& files, const std::string& path,
                                                      std::uint64_t memory_bytes);

  // Removes LevelDB's files, and no others.
  static void destroy(leveldb::Env& files, const std::string& path);
  ~Engine();

  // False if there is no such row.
  Result<bool> get(const std::string& row, std::string& value) const;
  [[nodiscard]] std::unique_ptr<leveldb::Iterator> rows() const;
  Status read_resident(Classify classify, ResidentRows& resident) const;
  Status write(const RowTable& table, std::span<const std::uint32_t> rows);

  // How much the next write should hold. It shrinks as compaction falls behind, which slows the writer down.
  [[nodiscard]] std::uint64_t write_allowance() const;
  Pace& pace();

  [[nodiscard]] Result<ReplayPoint> replay_point() const;
  Status set_replay_point(std::uint64_t journal, LogPosition log);

  void compact(const RowRange& range);
  void compact_at_leisure(const RowRange& range);
  [[nodiscard]] RowRange range_from(const std::string& first, std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t disk_bytes() const;

  [[nodiscard]] IndexFigures figures() const;

 private:
  Engine(Files& files, std::uint64_t memory_bytes);
  [[nodiscard]] std::string property(const std::string& name) const;
  [[nodiscard]] bool has_level_over_limit() const;

  std::uint64_t write_buffer_bytes_;  // A whole sealed table fits, so that each flush makes one file.
  std::unique_ptr<EngineFiles> files_;
  std::unique_ptr<leveldb::Cache> block_cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  std::unique_ptr<leveldb::DB> db_;
};

}  // namespace kindred
