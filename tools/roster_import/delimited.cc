#include "tools/roster_import/delimited.h"

#include <algorithm>
#include <cctype>
#include <optional>

namespace kindred {
namespace {

constexpr std::string_view kSeparators = "\t,;|";
constexpr std::size_t kHeaderWithin = 100;
constexpr auto npos = std::string_view::npos;

// A place in the text. A line ends at `line_end`, and a carriage return before that is dropped.
struct Cursor {
  std::string_view rest;
  char separator = '\t';
  char line_end = '\n';
  std::size_t line = 1;

  // Up to the next separator or line end, which is left.
  std::string_view take_plain() {
    const char stops[] = {separator, line_end};
    std::string_view cell = rest.substr(0, rest.find_first_of(std::string_view(stops, 2)));
    rest.remove_prefix(cell.size());
    if (!rest.starts_with(separator) && cell.ends_with('\r')) cell.remove_suffix(1);
    return cell;
  }

  // Steps over what ends a cell. False if that ends the row too.
  bool next_cell() {
    const bool more = rest.starts_with(separator);
    rest.remove_prefix(std::min<std::size_t>(1, rest.size()));
    line += more ? 0 : 1;
    return more;
  }
};

// Signs of who wrote a file with tabs.
struct Evidence {
  bool quoting = false;      // A quoted cell that mysql would hardly have written.
  bool stray_quote = false;  // A quote that a spreadsheet would not have written.
  bool any_quoted = false;
};

// Empty, leaving the cursor alone, unless a whole well-formed quoted cell is next.
std::optional<std::string> take_quoted(Cursor& cursor) {
  Cursor ahead = cursor;
  ahead.rest.remove_prefix(std::min(ahead.rest.find_first_not_of(' '), ahead.rest.size()));
  std::string cell;
  for (bool first = true; ahead.rest.starts_with('"'); first = false) {
    const std::size_t close = ahead.rest.find('"', 1);
    if (close == npos) return std::nullopt;
    cell.append(first ? "" : "\"").append(ahead.rest.substr(1, close - 1));
    ahead.rest.remove_prefix(close + 1);
    if (ahead.rest.starts_with('"')) continue;
    if (!unpadded(ahead.take_plain()).empty()) break;
    ahead.line += std::ranges::count(cell, ahead.line_end);
    cursor = ahead;
    return cell;
  }
  return std::nullopt;
}

TableRow spreadsheet_row(Cursor& cursor, Evidence& evidence) {
  TableRow row{cursor.line};
  do {
    if (auto cell = take_quoted(cursor)) {
      // One nick that opens a quote and a later one that closes it would take in whole rows.
      const bool holds_tabs = std::ranges::count(*cell, '\t') > 1;
      evidence.quoting |= !holds_tabs && cell->find_first_of("\"\n\t") != npos;
      evidence.stray_quote |= holds_tabs;
      evidence.any_quoted = true;
      row.cells.push_back(*std::move(cell));
    } else {
      const std::string& plain = row.cells.emplace_back(cursor.take_plain());
      evidence.stray_quote |= plain.find('"') != npos;
      if (plain.starts_with('"')) row.problem = "a quote is opened and not closed where its cell ends";
    }
  } while (cursor.next_cell());
  return row;
}

// mysql writes \0, \t, \n and \\ and no other escape. SELECT INTO OUTFILE adds \N, which is left for the caller.
constexpr std::string_view kEscapes = "0tn\\";
constexpr std::string_view kEscaped{"\0\t\n\\", 4};

TableRow mysql_row(Cursor& cursor) {
  TableRow row{cursor.line};
  do {
    const std::string_view raw = cursor.take_plain();
    std::string& cell = row.cells.emplace_back();
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const std::size_t escape = raw[i] == '\\' && i + 1 < raw.size() ? kEscapes.find(raw[i + 1]) : npos;
      cell += escape == npos ? raw[i] : kEscaped[escape];
      i += escape == npos ? 0 : 1;
    }
  } while (cursor.next_cell());
  return row;
}

bool has_foreign_backslash(std::string_view text) {
  for (std::size_t at = text.find('\\'); at != npos; at = text.find('\\', at + 2)) {
    if (at + 1 == text.size() || (kEscapes.find(text[at + 1]) == npos && text[at + 1] != 'N')) return true;
  }
  return false;
}

TableFormat detect(Cursor body, bool quoted_header, std::string& remark) {
  if (body.separator != '\t' || quoted_header) return TableFormat::spreadsheet;
  const bool foreign_backslash = has_foreign_backslash(body.rest);
  Evidence evidence;
  while (!body.rest.empty()) spreadsheet_row(body, evidence);
  if (evidence.stray_quote) return TableFormat::mysql;
  if (evidence.quoting || foreign_backslash) return TableFormat::spreadsheet;
  if (evidence.any_quoted) {
    remark = "quotes are kept, as mysql means them; if a spreadsheet wrote the file, give --format spreadsheet";
  }
  return TableFormat::mysql;
}

std::vector<std::string> names_in(const TableRow& row) {
  std::vector<std::string> names;
  for (const std::string& cell : row.cells) names.push_back(column_name(cell));
  return names;
}

// Also the rules that `mysql --table` draws, and the fence that ends a pasted block.
bool is_blank(const TableRow& row) {
  return std::ranges::all_of(
      row.cells, [](const std::string& cell) { return unpadded(cell).find_first_not_of("+-`\t\r\x1a") == npos; });
}

DelimitedTable read_body(Cursor cursor, const TableRow& header, TableFormat format, bool quoted_header) {
  DelimitedTable table{names_in(header)};
  if (format == TableFormat::detect) format = detect(cursor, quoted_header, table.remark);
  const bool padded = std::ranges::any_of(header.cells, [](const std::string& cell) { return cell != unpadded(cell); });
  for (Evidence unused; !cursor.rest.empty();) {
    TableRow row = format == TableFormat::mysql ? mysql_row(cursor) : spreadsheet_row(cursor, unused);
    if (is_blank(row) || (column_name(row.cells.back()) == table.columns.back() && names_in(row) == table.columns)) {
      continue;
    }
    if (padded) std::ranges::for_each(row.cells, [](std::string& cell) { cell = std::string(unpadded(cell)); });
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Result<DelimitedTable> read_table(std::string_view text, TableFormat format,
                                  const std::function<bool(const std::vector<std::string>& columns)>& is_header) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t first_end = text.find_first_of("\r\n");
  const bool old_mac = first_end != npos && text[first_end] == '\r' && !text.substr(first_end).starts_with("\r\n");
  for (Cursor start{text, '\t', old_mac ? '\r' : '\n'}; !start.rest.empty() && start.line <= kHeaderWithin;) {
    for (const char separator : kSeparators) {
      Cursor cursor{start.rest, separator, start.line_end, start.line};
      Evidence evidence;
      const TableRow header = spreadsheet_row(cursor, evidence);
      if (is_header(names_in(header))) return read_body(cursor, header, format, evidence.any_quoted);
    }
    mysql_row(start);
  }
  return Error{ErrorCode::not_found, "none of its first " + std::to_string(kHeaderWithin) + " lines is a header"};
}

std::string column_name(std::string_view heading) {
  std::string name;
  for (const unsigned char c : heading) {
    if (std::isalnum(c) != 0 || c == 0) name += static_cast<char>(std::tolower(c));
  }
  return name;
}

std::string_view unpadded(std::string_view text) {
  for (std::size_t before = npos; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\xC2\xA0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace kindred
