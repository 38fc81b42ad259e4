#pragma once

#include <optional>
#include <streambuf>

#include "tools/roster_import/table.h"

namespace kindred {

// How a text file shows a cell that holds a separator or a line break.
enum class Dialect {
  escaped,  // With backslashes: `mysql --batch`, and PostgreSQL's COPY.
  quoted,   // As RFC 4180 says: CSV, and spreadsheets.
  plain,    // Not at all: `sqlite3`, `psql -A` and `mysql --raw`.
};

enum class LineEnd { lf, crlf, cr };

struct Syntax {
  char separator = '\t';
  LineEnd line_end = LineEnd::lf;
  Dialect dialect = Dialect::plain;
};

// What the rows that have been split show of the file's writer. Each is the first line with such a thing, or 0.
struct Evidence {
  std::uint64_t escape = 0;           // \\, \t, \n, \r or \N.
  std::uint64_t rare_escape = 0;      // Of a control character, which no chat text holds.
  std::uint64_t stray_backslash = 0;  // One that is no escape.
  std::uint64_t quoted_cell = 0;
  std::uint64_t doubled_quote = 0;
  std::uint64_t needless_quotes = 0;  // Around nothing but letters and digits.
  std::uint64_t empty_quotes = 0;     // PostgreSQL's CSV has "" for every empty text.
  std::uint64_t more_empty_quotes = 0;
  std::uint64_t stray_quote = 0;  // Inside a cell that is not quoted.
};

// Splits text into rows, and holds only one at a time.
class RowSplitter {
 public:
  RowSplitter(std::streambuf& text, Syntax syntax, std::uint64_t first_line)
      : text_(text), syntax_(syntax), line_(first_line) {}

  // False at the end of the text. Fails on a quote that is not closed, and on a row of over 4 MiB.
  Result<bool> next(TableRow& row);

  // Whether the last row had no line end.
  [[nodiscard]] bool hit_end() const { return hit_end_; }
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

 private:
  // Each of these leaves the separator or the line end after the cell.
  void take_unquoted(std::string& cell);
  bool take_quoted(std::string& cell);

  void take_escape(std::string& cell);
  void note(std::uint64_t& first) const { first = first == 0 ? line_ : first; }
  [[nodiscard]] int peek();
  char take();
  [[nodiscard]] char line_break() const { return syntax_.line_end == LineEnd::cr ? '\r' : '\n'; }

  std::streambuf& text_;
  Syntax syntax_;
  std::uint64_t line_;
  std::size_t row_bytes_ = 0;
  bool hit_end_ = false;
  Evidence evidence_;
};

}  // namespace kindred
