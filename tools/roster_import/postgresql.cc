#include <libpq-fe.h>

#include <array>

#include "base/text.h"
#include "tools/roster_import/database.h"

namespace kindred {
namespace {

class Postgresql final : public SqlDatabase {
 public:
  explicit Postgresql(PGconn* connection) : connection_(connection, PQfinish) {}

  Status begin() {
    if (PQstatus(connection_.get()) != CONNECTION_OK) return failure();
    // With row_security off, a policy that would hide rows is an error.
    const Reply reply(PQexec(connection_.get(),
                             "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL DateStyle = ISO; "
                             "SET LOCAL TimeZone = UTC; SET LOCAL statement_timeout = 0; SET LOCAL row_security = off"),
                      PQclear);
    return PQresultStatus(reply.get()) == PGRES_COMMAND_OK ? Status(Ok{}) : failure();
  }

  Status query(const std::string& sql, const RowVisitor& visit) override {
    if (PQsendQuery(connection_.get(), sql.c_str()) == 0 || PQsetSingleRowMode(connection_.get()) == 0)
      return failure();
    TableRow row;
    while (const Reply reply{PQgetResult(connection_.get()), PQclear}) {
      const ExecStatusType status = PQresultStatus(reply.get());
      if (status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK) return failure();
      const int columns = PQnfields(reply.get());
      if (row.cells.empty()) {
        for (int i = 0; i < columns; ++i) row.cells.emplace_back(PQfname(reply.get(), i));
        if (Status visited = visit(row); !visited) return visited;
      }
      if (status == PGRES_TUPLES_OK) continue;
      for (int i = 0; i < columns; ++i) row.cells[static_cast<std::size_t>(i)] = PQgetvalue(reply.get(), 0, i);
      ++row.number;
      if (Status visited = visit(row); !visited) return visited;
    }
    return Ok{};
  }

 private:
  using Reply = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  [[nodiscard]] Error failure() const {
    const std::string_view message = PQerrorMessage(connection_.get());
    return {ErrorCode::unavailable, printable(message.substr(0, message.find('\n')))};
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

}  // namespace

OpenedDatabase open_postgresql(const std::string& url, const std::string& password) {
  // The library's own message would repeat the URL. It also takes what follows an @ in a password for the host.
  PQconninfoOption* const parsed = PQconninfoParse(url.c_str(), nullptr);
  PQconninfoFree(parsed);
  if (parsed == nullptr || url.find('@') != url.rfind('@')) {
    return Error{ErrorCode::invalid,
                 "write the URL as postgresql://USER@HOST:PORT/DATABASE, with only libpq's parameters, and with odd "
                 "characters as %XX"};
  }
  // The URL overrides what comes before it, and is overridden by what follows.
  const std::array<const char*, 6> names{
      "connect_timeout", "fallback_application_name", "dbname", "client_encoding", "password", nullptr};
  const std::array<const char*, 6> values{"10", "kindred", url.c_str(), "UTF8", password.c_str(), nullptr};
  auto database = std::make_unique<Postgresql>(PQconnectdbParams(names.data(), values.data(), 1));
  if (Status begun = database->begin(); !begun) return begun.error();
  return std::unique_ptr<SqlDatabase>(std::move(database));
}

}  // namespace kindred
