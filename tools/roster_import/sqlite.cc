#include "tools/roster_import/sqlite.h"

#include <sqlite3.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"

namespace kindred {

Sqlite::Sqlite(sqlite3* handle) : handle_(handle, sqlite3_close), last_statement_(nullptr, sqlite3_finalize) {}

bool Sqlite::is_database(const std::string& path) {
  constexpr std::string_view kMagic{"SQLite format 3\0", 16};
  std::string start(kMagic.size(), ' ');
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)) && start == kMagic;
}

Result<std::unique_ptr<Sqlite>> Sqlite::open(const std::string& path) {
  constexpr int kBusyMilliseconds = 10'000;
  sqlite3* handle = nullptr;
  const int opened =
      sqlite3_open_v2(path.c_str(), &handle, path.empty() ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, nullptr);
  std::unique_ptr<Sqlite> database(new Sqlite(handle));
  if (opened != SQLITE_OK) return database->failure();
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
  if (Status begun = database->run("BEGIN"); !begun) return begun.error();
  return database;
}

Status Sqlite::query(const std::string& sql, const RowVisitor& visit) {
  const Statement statement = prepare(sql);
  if (!statement) return failure();
  const int columns = sqlite3_column_count(statement.get());
  TableRow row;
  for (int i = 0; i < columns; ++i) row.cells.emplace_back(sqlite3_column_name(statement.get(), i));
  while (true) {
    if (Status visited = visit(row); !visited) return visited;
    const int step = sqlite3_step(statement.get());
    if (step != SQLITE_ROW) return step == SQLITE_DONE ? Status(Ok{}) : failure();
    for (int i = 0; i < columns; ++i) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), i));
      row.cells[static_cast<std::size_t>(i)].assign(text != nullptr ? text : "",
                                                    static_cast<std::size_t>(sqlite3_column_bytes(statement.get(), i)));
    }
    ++row.number;
  }
}

Status Sqlite::run(const std::string& sql, std::span<const std::string_view> parameters) {
  if (sql != last_sql_) last_statement_ = prepare(last_sql_ = sql);
  sqlite3_stmt* const statement = last_statement_.get();
  if (statement == nullptr) return failure();
  int place = 0;
  for (const std::string_view text : parameters) {
    sqlite3_bind_text64(statement, ++place, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  Status done = sqlite3_step(statement) == SQLITE_DONE ? Status(Ok{}) : failure();
  sqlite3_reset(statement);
  return done;
}

Sqlite::Statement Sqlite::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr);
  return {statement, sqlite3_finalize};
}

Error Sqlite::failure() const { return {ErrorCode::io, printable(sqlite3_errmsg(handle_.get()))}; }

}  // namespace kindred
