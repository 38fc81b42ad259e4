#include "tools/roster_import/delimited.h"

#include <fmt/core.h>

#include "base/ascii.h"

namespace kindred {
namespace {

constexpr std::size_t kLongestRow = 4 << 20;
constexpr std::size_t kMostCells = 20'000;  // More than a spreadsheet has.
constexpr int kEnd = std::char_traits<char>::eof();

}  // namespace

Result<bool> RowSplitter::next(TableRow& row) {
  row_bytes_ = 0;
  if (peek() == kEnd) return false;
  row.number = line_;
  row.cells.clear();
  while (true) {
    std::string& cell = row.cells.emplace_back();
    while (syntax_.dialect == Dialect::quoted && peek() == ' ') cell += take();
    if (syntax_.dialect != Dialect::quoted || peek() != '"') {
      take_unquoted(cell);
    } else if (!take_quoted(cell)) {
      return Error{ErrorCode::invalid,
                   fmt::format("line {}: a quote is opened and not closed where its cell ends", row.number)};
    }
    if (row_bytes_ > kLongestRow || row.cells.size() > kMostCells) {
      return Error{ErrorCode::too_large,
                   fmt::format("line {}: the row is over the limit of 4 MiB or {} cells", row.number, kMostCells)};
    }
    hit_end_ = peek() == kEnd;
    if (hit_end_ || take() != syntax_.separator) return true;
  }
}

void RowSplitter::take_unquoted(std::string& cell) {
  bool ends_in_return = false;
  for (int next = peek(); next != kEnd && next != syntax_.separator && next != line_break(); next = peek()) {
    const char c = take();
    ends_in_return = c == '\r';
    if (c == '"') note(evidence_.stray_quote);
    c == '\\' && syntax_.dialect == Dialect::escaped ? take_escape(cell) : void(cell += c);
  }
  // mysql does not escape a carriage return, so in a file whose lines end without one it belongs to the cell.
  const bool is_line_end = syntax_.line_end == LineEnd::crlf || syntax_.dialect == Dialect::quoted;
  if (ends_in_return && is_line_end && peek() != syntax_.separator) cell.pop_back();
}

void RowSplitter::take_escape(std::string& cell) {
  constexpr std::string_view kLetters = "\\tnr0bfv";
  constexpr std::string_view kMeanings{"\\\t\n\r\0\b\f\v", 8};
  constexpr std::size_t kFirstRare = 4;
  const int next = peek();
  if (next == 'N' && cell.empty()) {
    take();
    const bool is_null = peek() == kEnd || peek() == syntax_.separator || peek() == '\n' || peek() == '\r';
    note(is_null ? evidence_.escape : evidence_.stray_backslash);
    if (!is_null) cell = "\\N";
  } else if (const std::size_t which = kLetters.find(static_cast<char>(next)); which != std::string_view::npos) {
    note(which < kFirstRare ? evidence_.escape : evidence_.rare_escape);
    take();
    cell += kMeanings[which];
  } else {
    // SELECT INTO OUTFILE puts a backslash before a real tab or line break. So does a plain cell that ends in one.
    note(evidence_.stray_backslash);
    cell += next == '\t' || next == '\n' ? take() : '\\';
  }
}

bool RowSplitter::take_quoted(std::string& cell) {
  cell.clear();
  note(evidence_.quoted_cell);
  take();
  while (true) {
    if (peek() == kEnd) return false;
    const char c = take();
    if (c == '"' && peek() != '"') break;
    if (c == '"') {
      note(evidence_.doubled_quote);
      take();
    }
    cell += c;
  }
  if (is_made_of(cell, "")) note(evidence_.needless_quotes);
  if (cell.empty()) note(evidence_.empty_quotes == 0 ? evidence_.empty_quotes : evidence_.more_empty_quotes);
  std::string rest;
  take_unquoted(rest);
  return unpadded(rest).empty();
}

int RowSplitter::peek() { return row_bytes_ > kLongestRow ? kEnd : text_.sgetc(); }

char RowSplitter::take() {
  const auto c = static_cast<char>(text_.sbumpc());
  ++row_bytes_;
  if (c == line_break()) ++line_;
  return c;
}

}  // namespace kindred
