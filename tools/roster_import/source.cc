#include "tools/roster_import/source.h"

#include <fmt/core.h>

#include "base/text.h"
#include "tools/roster_import/rosterusers.h"
#include "tools/roster_import/text_file.h"

namespace kindred {
namespace {

Status about(std::string_view subject, Status status) {
  if (status) return status;
  return Error{status.error().code, fmt::format("{}: {}; nothing was imported", subject, status.error().message)};
}

OpenedDatabase open_database(const RosterSource& source) {
  const std::string scheme = source.place.substr(0, source.place.find("://"));
  if (scheme == "mysql" || scheme == "mariadb") return open_mysql(source.place, source.password);
  if (scheme == "postgresql" || scheme == "postgres") return open_postgresql(source.place, source.password);
  if (scheme != source.place) return Error{ErrorCode::invalid, "its URL must start with mysql:// or postgresql://"};
  Result<std::unique_ptr<Sqlite>> file = Sqlite::open(source.place);
  if (!file) return file.error();
  return std::unique_ptr<SqlDatabase>(*std::move(file));
}

class Stager {
 public:
  Stager(const RosterSource& source, StagedRosters& staged, const SourceListener& listener)
      : source_(source), staged_(staged), listener_(listener), host_(source.host) {}

  Status read_database() {
    const OpenedDatabase database = open_database(source_);
    if (!database) return about("the database", database.error());
    for (const auto& [table, name] :
         {std::pair(RosterTable::users, "rosterusers"), std::pair(RosterTable::groups, "rostergroups")}) {
      const std::string sql = std::string("SELECT * FROM ") + name;
      const RowSource rows = [&](const RowVisitor& visit) { return (*database)->query(sql, visit); };
      if (Status read = about(name, read_table(rows, table, DateOrder::day_first)); !read) return read;
    }
    return Ok{};
  }

  Status read_files() {
    Status read = about(quote(source_.place), read_file(source_.place, RosterTable::users));
    if (read && source_.groups_file) {
      return about(quote(*source_.groups_file), read_file(*source_.groups_file, RosterTable::groups));
    }
    if (read && !columns_.has(Column::group)) {
      listener_.on_remark(
          "the file has no groups. ejabberd keeps them in the table rostergroups: export that too, and import both "
          "with --groups FILE, now or later");
    }
    return read;
  }

 private:
  Status read_file(const std::string& path, RosterTable table) {
    const auto text = open_text_file(path, source_.encoding);
    if (!text) return text.error();
    const Result<TableFile> file = open_table_file(**text, table, source_.file);
    if (!file) return file.error();
    for (const std::string& remark : file->remarks) listener_.on_remark(remark);
    return read_table(file->rows, table, file->date_order);
  }

  Status read_table(const RowSource& rows, RosterTable table, DateOrder order) {
    bool is_header = true;
    Status read = rows([&](const TableRow& row) -> Status {
      if (std::exchange(is_header, false)) return take_header(row, table);
      listener_.on_row();
      const Result<bool> wanted = is_of_the_host(row);
      if (!wanted || !*wanted) return wanted ? Status(Ok{}) : wanted.error();
      const std::string player = columns_.word(row, Column::username);
      if (table == RosterTable::groups) {
        return staged_.add_group(player, columns_.word(row, Column::jid), columns_.text(row, Column::group));
      }
      const Result<chat::Contact> contact = contact_in(row, columns_, order);
      if (contact) return staged_.add_contact(player, *contact);
      listener_.on_bad_row(place_of(row) + ": " + contact.error().message);
      return Ok{};
    });
    if (!read || !source_.host || found_host_) return read;
    return Error{ErrorCode::not_found, "no row has the server_host " + quote(*source_.host)};
  }

  Status take_header(const TableRow& row, RosterTable table) {
    columns_ = Columns(row.cells);
    if (source_.host && !columns_.has(Column::host))
      return Error{ErrorCode::invalid, "--host needs a server_host column"};
    return columns_.check(table);
  }

  // Two hosts' players with one name would share a key.
  Result<bool> is_of_the_host(const TableRow& row) {
    const std::string host = columns_.word(row, Column::host);
    if (!host_ && !host.empty()) host_ = host;
    found_host_ |= host == host_;
    if (source_.host || host.empty() || host == host_) return !source_.host || host == host_;
    return Error{ErrorCode::invalid, fmt::format("it has rows of several hosts, such as {} and {}; import each into "
                                                 "its own bucket with --host",
                                                 quote(*host_), quote(host))};
  }

  [[nodiscard]] std::string place_of(const TableRow& row) const {
    if (!is_database_) return fmt::format("line {}", row.number);
    return fmt::format("player {}, contact {}", quote(columns_.text(row, Column::username)),
                       quote(columns_.text(row, Column::jid)));
  }

  const RosterSource& source_;
  StagedRosters& staged_;
  const SourceListener& listener_;
  const bool is_database_ = source_.is_database();
  Columns columns_;  // Of the table that is being read.
  std::optional<std::string> host_;
  bool found_host_ = false;
};

}  // namespace

bool RosterSource::is_database() const { return place.find("://") != std::string::npos || Sqlite::is_database(place); }

Status stage_rosters(const RosterSource& source, StagedRosters& staged, const SourceListener& listener) {
  Stager stager(source, staged, listener);
  return source.is_database() ? stager.read_database() : stager.read_files();
}

}  // namespace kindred
