#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "chat/roster.h"
#include "tools/roster_import/dates.h"
#include "tools/roster_import/delimited.h"

// ejabberd's `rosterusers` table.
namespace kindred {

struct RosterusersOptions {
  TableFormat format = TableFormat::detect;
  std::optional<DateOrder> date_order;  // Empty to work it out from the file.
  std::optional<std::string> host;      // Only the rows with this `server_host`.
};

struct BadRow {
  std::size_t line = 0;
  std::string problem;
};

struct Rosterusers {
  std::map<std::string, std::vector<chat::Contact>>
      rosters;  // By player; newest first, where one contact has two rows.
  std::size_t good_rows = 0;
  std::vector<BadRow> bad_rows;
  std::string remark;
};

// Fails, as a whole, only if there is no header or the file can be read in two ways.
Result<Rosterusers> read_rosterusers(std::string_view text, const RosterusersOptions& options);

}  // namespace kindred
