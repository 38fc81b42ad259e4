#pragma once

#include "tools/roster_import/columns.h"
#include "tools/roster_import/dates.h"
#include "tools/roster_import/delimited.h"

namespace kindred {

// What the operator has said about a file. Whatever is empty is worked out from the file.
struct FileOptions {
  std::optional<Dialect> dialect;
  std::optional<DateOrder> date_order;
  std::optional<bool> null_is_text;  // Whether NULL in a nick, a message, a note or a group is those four letters.
};

struct TableFile {
  RowSource rows;  // Reads the text again each time.
  DateOrder date_order = DateOrder::day_first;
  std::vector<std::string> remarks;  // About what the file may lack.
};

// Reads all of the text, which must be seekable and outlive the result. Fails, with the cause and the way out, unless
// it is a whole table in UTF-8 that can be read in only one way.
Result<TableFile> open_table_file(std::streambuf& text, RosterTable table, const FileOptions& options);

}  // namespace kindred
