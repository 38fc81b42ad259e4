#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "node/storage/cursor.h"

namespace leveldb {
class Cache;
class DB;
class FilterPolicy;
}  // namespace leveldb

namespace kindred {

// Rows to write in one commit. An empty value erases the row.
using RowChanges = std::unordered_map<std::string, std::optional<std::string>>;

// One open LevelDB. Every call blocks, and may come from any thread, but only one thread commits at a time.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes);
  ~Engine();

  // Rows that are read are cached, so no row may be read while a commit that changes it is under way.
  Result<std::optional<std::string>> get(const std::string& row) const;
  [[nodiscard]] Cursor cursor() const;
  Status commit(const RowChanges& changes, bool fsync);
  void compact(const RowRange& range);

  // One of LevelDB's reports on itself, such as "leveldb.stats".
  [[nodiscard]] std::string property(const std::string& name) const;

  // LevelDB takes a log that was cut short for one that a crash ended. So this fsyncs a rising number into the log,
  // and then writes it beside the log, where the next open() compares the two.
  Status checkpoint();
  [[nodiscard]] bool lost_writes() const { return lost_writes_; }

 private:
  Engine(leveldb::Env& files, std::string path, std::uint64_t memory_bytes);
  Status read_checkpoints();
  void cache(const std::string& row, const std::string& value) const;

  std::string path_;
  std::unique_ptr<leveldb::Env> files_;
  std::unique_ptr<leveldb::Cache> block_cache_;
  std::unique_ptr<leveldb::Cache> row_cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  std::unique_ptr<leveldb::DB> db_;
  std::uint64_t checkpoints_ = 0;
  bool lost_writes_ = false;
};

}  // namespace kindred
