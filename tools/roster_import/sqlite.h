#pragma once

#include <span>

#include "tools/roster_import/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kindred {

// Both a source of rosters, and the scratch space in which they are sorted.
class Sqlite final : public SqlDatabase {
 public:
  // Whether the path names a file in SQLite's format.
  static bool is_database(const std::string& path);

  // Only for reading. An empty path gives a new database for writing, in a temporary file that has no name.
  static Result<std::unique_ptr<Sqlite>> open(const std::string& path);

  Status query(const std::string& sql, const RowVisitor& visit) override;

  // For a statement that gives no rows. Running the same one again is cheap.
  Status run(const std::string& sql, std::span<const std::string_view> parameters = {});

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit Sqlite(sqlite3* handle);
  Statement prepare(const std::string& sql);
  [[nodiscard]] Error failure() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::string last_sql_;
  Statement last_statement_;
};

}  // namespace kindred
