#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace leveldb {
class Iterator;
}

namespace kindred {

// A row's new value. Empty if the row is erased.
using RowChange = std::optional<std::string>;
using RowView = std::optional<std::string_view>;
using RowChanges = std::unordered_map<std::string, RowChange>;

// How a table of rows is kept in memory. A row's table is the first byte of its name.
enum class RowClass {
  resident,  // All of it, always. Each file of the log also lists it whole, so it must be small.
  cached,    // The rows that were used lately.
  plain,     // Only the rows that have not been flushed.
};
using Classify = RowClass (*)(char table);

// The table '!' is the database's own.
[[nodiscard]] inline RowClass class_of(std::string_view row, Classify classify) {
  return row.starts_with('!') ? RowClass::resident : classify(row.front());
}

using ResidentRows = std::map<std::string, std::string, std::less<>>;
void apply_change(ResidentRows& rows, std::string_view row, RowView change);

// The latest change to each of some rows. Any threads may read it while none changes it.
//
// Keeping a large table in order costs a miss of the processor's cache at nearly every comparison. So set() only packs
// a row and hashes its name, and the rows are sorted in runs, off the loop, by whoever first needs their order.
class RowTable {
 public:
  struct Row {
    std::string_view name;
    RowView value;
  };
  using Order = std::vector<std::uint32_t>;  // Rows' numbers, by name.

  explicit RowTable(std::size_t expected_rows = 0);
  ~RowTable();

  // Empty if the table knows nothing of the row.
  [[nodiscard]] std::optional<RowView> find(std::string_view row) const;
  void set(std::string_view row, RowView value);

  // Rows are numbered from zero, as they were first set.
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] Row at(std::size_t number) const;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // These two sort, so they are not for the loop. This one calls `between_steps` about once a millisecond.
  [[nodiscard]] Order order(const std::function<void()>& between_steps = [] {}) const;

  // Walks `below` as these changes leave it. The table must outlive the result.
  [[nodiscard]] std::unique_ptr<leveldb::Iterator> over(std::unique_ptr<leveldb::Iterator> below) const;

 private:
  struct Index;
  using Runs = std::vector<std::shared_ptr<const Order>>;

  [[nodiscard]] std::pair<std::uint64_t, std::optional<std::uint32_t>> look_up(std::string_view row) const;
  char* allocate(std::size_t bytes);
  [[nodiscard]] Order sorted(std::size_t first, std::size_t end) const;
  [[nodiscard]] Runs runs() const;
  [[nodiscard]] Order merged(const Order& first, const Order& second) const;

  std::vector<std::unique_ptr<char[]>> blocks_;  // NOLINT(modernize-avoid-c-arrays)
  std::span<char> unused_;                       // Of the last block.
  std::vector<char*> rows_;
  std::unique_ptr<Index> index_;
  std::size_t bytes_ = 0;

  mutable std::mutex sorting_;
  mutable Runs runs_;
  mutable std::size_t rows_in_runs_ = 0;
};

}  // namespace kindred
