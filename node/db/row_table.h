#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace leveldb {
class Iterator;
}

namespace kindred {

// A row's new value. Empty if the row is erased.
using RowChange = std::optional<std::string>;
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
void apply_change(ResidentRows& rows, std::string_view row, const RowChange& change);

// The latest change to each of some rows, in order of name. Any threads may read it while none changes it.
class RowTable {
 public:
  using Rows = std::map<std::string, RowChange, std::less<>>;

  RowTable();
  ~RowTable();

  // Null if the table knows nothing of the row.
  [[nodiscard]] const RowChange* find(std::string_view row) const;
  void set(std::string_view row, RowChange change);
  void take_all_from(RowTable& newer);

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Walks `below` as these changes leave it. The table must outlive the result.
  [[nodiscard]] std::unique_ptr<leveldb::Iterator> over(std::unique_ptr<leveldb::Iterator> below) const;

 private:
  struct Index;

  Rows rows_;
  std::unique_ptr<Index> index_;
  std::size_t bytes_ = 0;
};

}  // namespace kindred
