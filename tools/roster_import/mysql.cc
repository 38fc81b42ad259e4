#include <mysql.h>

#include <boost/url/parse.hpp>

#include "base/text.h"
#include "tools/roster_import/database.h"

namespace kindred {
namespace {

class Mysql final : public SqlDatabase {
 public:
  Status connect(const boost::urls::url_view& url, std::string password) {
    MYSQL* const mysql = mysql_.get();
    constexpr unsigned kConnectSeconds = 10;
    constexpr unsigned kOff = 0;
    constexpr my_bool kOn = 1;
    mysql_options(mysql, MYSQL_READ_DEFAULT_GROUP, "client");
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &kConnectSeconds);
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &kOff);  // Or the server could ask for this host's files.
    std::string socket;
    for (const boost::urls::param& parameter : url.params()) {
      if (parameter.key == "socket") {
        socket = parameter.value;
      } else if (parameter.key == "ssl-ca") {
        mysql_options(mysql, MYSQL_OPT_SSL_CA, parameter.value.c_str());
        mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &kOn);
        mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &kOn);
      } else {
        return Error{ErrorCode::invalid,
                     "the URL may have the parameters socket and ssl-ca, not " + quote(parameter.key)};
      }
    }
    if (url.path().size() < 2) return Error{ErrorCode::invalid, "name the database, as in mysql://USER@HOST/ejabberd"};
    if (password.empty()) password = url.password();
    // The library takes "localhost" to mean the usual socket, whatever the port.
    const std::string host = url.host_address() == "localhost" && url.has_port() ? "127.0.0.1" : url.host_address();
    const auto given = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
    if (mysql_real_connect(mysql, given(host), given(url.user()), given(password), url.path().substr(1).c_str(),
                           url.port_number(), given(socket), 0) == nullptr ||
        mysql_set_character_set(mysql, "utf8mb4") != 0) {
      return failure();
    }
    for (const char* statement :
         {"SET time_zone = '+00:00', net_write_timeout = 3600, sql_select_limit = 18446744073709551615",
          "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT"}) {
      if (mysql_query(mysql, statement) != 0) return failure();
    }
    return Ok{};
  }

  Status query(const std::string& sql, const RowVisitor& visit) override {
    if (mysql_query(mysql_.get(), sql.c_str()) != 0) return failure();
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_use_result(mysql_.get()), mysql_free_result);
    if (!result) return failure();
    TableRow row;
    while (const MYSQL_FIELD* field = mysql_fetch_field(result.get())) row.cells.emplace_back(field->name);
    while (true) {
      if (Status visited = visit(row); !visited) return visited;
      MYSQL_ROW cells = mysql_fetch_row(result.get());
      if (cells == nullptr) return mysql_errno(mysql_.get()) == 0 ? Status(Ok{}) : failure();
      const unsigned long* sizes = mysql_fetch_lengths(result.get());
      for (std::size_t i = 0; i < row.cells.size(); ++i)
        row.cells[i].assign(cells[i] != nullptr ? cells[i] : "", sizes[i]);
      ++row.number;
    }
  }

 private:
  [[nodiscard]] Error failure() const { return {ErrorCode::unavailable, printable(mysql_error(mysql_.get()))}; }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> mysql_{mysql_init(nullptr), mysql_close};
};

}  // namespace

OpenedDatabase open_mysql(const std::string& url, const std::string& password) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->has_fragment() || (parsed->has_port() && parsed->port_number() == 0)) {
    return Error{ErrorCode::invalid, "write the URL as mysql://USER@HOST:PORT/DATABASE, with odd characters as %XX"};
  }
  auto database = std::make_unique<Mysql>();
  if (Status connected = database->connect(*parsed, password); !connected) return connected.error();
  return std::unique_ptr<SqlDatabase>(std::move(database));
}

}  // namespace kindred
