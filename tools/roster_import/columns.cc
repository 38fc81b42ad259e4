#include "tools/roster_import/columns.h"

#include <map>

#include "base/text.h"

namespace kindred {
namespace {

const std::map<std::string, Column> kColumnNames = {{"username", Column::username},
                                                    {"user", Column::username},
                                                    {"serverhost", Column::host},
                                                    {"jid", Column::jid},
                                                    {"nick", Column::nick},
                                                    {"nickname", Column::nick},
                                                    {"subscription", Column::subscription},
                                                    {"sub", Column::subscription},
                                                    {"ask", Column::ask},
                                                    {"askmessage", Column::ask_message},
                                                    {"askm", Column::ask_message},
                                                    {"approved", Column::approved},
                                                    {"createdat", Column::created_at},
                                                    {"created", Column::created_at},
                                                    {"grp", Column::group},
                                                    {"group", Column::group},
                                                    {"note", Column::note},
                                                    {"priority", Column::priority}};

}  // namespace

Columns::Columns(const std::vector<std::string>& headings) {
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const std::string name = plain_word(headings[i]);
    if (name == "groups" || name.starts_with("groupconcat") || name == "stringagg") {
      problem_ = "the column " + quote(headings[i]) + " joins groups with a separator that a name may also hold; " +
                 "give each group a row of its own, in a column named grp";
    }
    const auto known = kColumnNames.find(name);
    if (known == kColumnNames.end()) continue;
    const Column column = known->second;
    // SELECT * over a join of the two tables repeats the columns that they share.
    const bool may_repeat = column == Column::username || column == Column::host || column == Column::jid;
    if (!has(column)) {
      places_[static_cast<std::size_t>(column)] = i;
    } else if (!may_repeat) {
      problem_ = "it has the column " + quote(headings[i]) + " twice";
    }
  }
}

bool Columns::suffice_for(RosterTable table) const {
  return has(Column::username) && has(Column::jid) &&
         has(table == RosterTable::users ? Column::subscription : Column::group);
}

std::string Columns::needed_by(RosterTable table) {
  return std::string("the columns username, jid and ") + (table == RosterTable::users ? "subscription" : "grp");
}

Status Columns::check(RosterTable table) const {
  if (!suffice_for(table)) return Error{ErrorCode::invalid, "it needs " + needed_by(table)};
  return problem_.empty() ? Status(Ok{}) : Error{ErrorCode::invalid, problem_};
}

std::string_view Columns::text(const TableRow& row, Column column) const {
  const std::optional<std::size_t> place = place_of(column);
  return place && *place < row.cells.size() ? row.cells[*place] : std::string_view();
}

}  // namespace kindred
