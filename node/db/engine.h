#pragma once

#include <memory>
#include <string>

#include "node/db/cursor.h"
#include "node/db/row_table.h"

namespace leveldb {
class Cache;
class DB;
class FilterPolicy;
}  // namespace leveldb

namespace kindred {

// One open LevelDB. Every call blocks, and may come from any thread.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes,
                                              bool may_create);
  ~Engine();

  // False if there is no such row. Rows that are read are cached, so none may be read while it is being written.
  Result<bool> get(const std::string& row, std::string& value) const;
  [[nodiscard]] std::unique_ptr<leveldb::Iterator> rows() const;
  Status write(RowTable::Rows::const_iterator first, RowTable::Rows::const_iterator end);

  // How much the next write should hold. It shrinks as compaction falls behind, which slows the writer down.
  [[nodiscard]] std::uint64_t write_allowance() const;

  // The first journal file whose changes may not all be here. Setting it fsyncs all that was written before.
  [[nodiscard]] Result<std::uint64_t> first_journal() const;
  Status set_first_journal(std::uint64_t number);

  void compact(const RowRange& range);
  [[nodiscard]] RowRange range_from(const std::string& first, std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t disk_bytes() const;

  // One of LevelDB's own figures, such as "leveldb.stats". Empty if it has none of that name.
  [[nodiscard]] std::string property(const std::string& name) const;

 private:
  Engine(leveldb::Env& files, std::uint64_t memory_bytes);
  void cache(const std::string& row, const std::string& value) const;

  std::unique_ptr<leveldb::Env> files_;
  std::unique_ptr<leveldb::Cache> block_cache_;
  std::unique_ptr<leveldb::Cache> row_cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  std::unique_ptr<leveldb::DB> db_;
};

}  // namespace kindred
