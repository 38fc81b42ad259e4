#pragma once

#include "tools/roster_import/columns.h"
#include "tools/roster_import/delimited.h"

namespace kindred {

// The end of every message that refuses a file for its form.
inline constexpr std::string_view kReadTheDatabase =
    "give the database itself in place of the file, as mysql://USER@HOST/DATABASE, postgresql://USER@HOST/DATABASE or "
    "SQLite's own file";

struct FileHeader {
  std::vector<std::string> headings;
  Syntax syntax;        // Its dialect is `quoted` if the header shows that, and otherwise `plain`.
  bool padded = false;  // There are spaces around its cells, which in the other rows are then no part of them.
  bool drawn = false;   // It has a rule above or below it, as a table on a terminal does.
  std::streamoff body = 0;
  std::uint64_t body_line = 0;
};

// The header is the first line that has the table's columns when it is split at tabs, commas, semicolons or bars. If
// there is none, the error says what kind of file this seems to be.
Result<FileHeader> find_header(std::streambuf& text, RosterTable table);

// A line that is drawn between rows, such as +----+----+.
[[nodiscard]] bool is_rule(std::string_view line);

}  // namespace kindred
