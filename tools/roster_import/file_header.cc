#include "tools/roster_import/file_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/ascii.h"

namespace kindred {
namespace {

constexpr std::size_t kHeaderWithinBytes = 256 << 10;
constexpr std::size_t kHeaderWithinLines = 100;

struct Line {
  std::string_view text;
  LineEnd end = LineEnd::lf;
};

Line take_line(std::string_view& rest) {
  Line line{rest.substr(0, rest.find_first_of("\r\n"))};
  rest.remove_prefix(line.text.size());
  if (rest.starts_with('\r')) line.end = rest.starts_with("\r\n") ? LineEnd::crlf : LineEnd::cr;
  rest.remove_prefix(std::min<std::size_t>(rest.size(), line.end == LineEnd::crlf ? 2 : 1));
  return line;
}

bool starts_a_dump(std::string_view line) {
  const auto starts = {"-- MySQL dump",       "-- MariaDB dump", "-- PostgreSQL database", "PGDMP",
                       "PRAGMA foreign_keys", "CREATE TABLE ",   "INSERT INTO ",           "REPLACE INTO "};
  return std::ranges::any_of(starts, [&](const char* start) { return starts_in_any_case(line, start); }) ||
         (line.starts_with("COPY ") && line.ends_with("FROM stdin;"));
}

// Empty if nothing more can be said than that it has no header.
std::string other_kind_of_file(std::string_view start) {
  if (start.starts_with("SQLite format 3")) return "it is an SQLite database, which must be named, and not piped";
  if (start.starts_with("\x1f\x8b")) return "it is compressed; pipe it through gunzip";
  if (start.starts_with("PK\3\4")) return "it is a spreadsheet or a zip archive; save the table as CSV";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "it is UTF-16; give --encoding utf-16";
  return "";
}

std::optional<FileHeader> header_in(const Line& line, RosterTable table) {
  for (const char separator : {'\t', ',', ';', '|'}) {
    std::stringbuf text{std::string(line.text)};
    RowSplitter splitter(text, {separator, line.end, Dialect::quoted}, 1);
    TableRow row;
    if (!splitter.next(row) || !Columns(row.cells).suffice_for(table)) continue;
    // Not the names alone, as in JSON, or in the single quotes of SQL.
    if (splitter.evidence().stray_quote != 0 || line.text.starts_with('\'')) continue;
    const bool quoted = splitter.evidence().quoted_cell != 0 || separator == ',' || separator == ';';
    const auto has_padding = [](const std::string& cell) { return cell != unpadded(cell); };
    const bool padded = 2 * std::ranges::count_if(row.cells, has_padding) > std::ssize(row.cells);
    return FileHeader{std::move(row.cells), {separator, line.end, quoted ? Dialect::quoted : Dialect::plain}, padded};
  }
  return std::nullopt;
}

}  // namespace

bool is_rule(std::string_view line) {
  return line.find("--") != std::string_view::npos && line.find_first_not_of("+-|: \r") == std::string_view::npos;
}

Result<FileHeader> find_header(std::streambuf& text, RosterTable table) {
  std::string start(kHeaderWithinBytes, '\0');
  text.pubseekpos(0, std::ios::in);
  start.resize(static_cast<std::size_t>(text.sgetn(start.data(), std::ssize(start))));
  if (std::string kind = other_kind_of_file(start); !kind.empty()) return Error{ErrorCode::invalid, std::move(kind)};

  std::string_view rest = start;
  if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  // sqlite3 writes no header for a table with no rows.
  if (rest.empty() && table == RosterTable::groups)
    return Error{ErrorCode::invalid, "it is empty; if no contact is in a group, leave --groups out"};
  for (std::uint64_t number = 1; !rest.empty() && number <= kHeaderWithinLines; ++number) {
    const Line line = take_line(rest);
    if (starts_a_dump(line.text)) {
      return Error{
          ErrorCode::invalid,
          fmt::format("it is a SQL dump, which only a database can read; load it into one, and {}", kReadTheDatabase)};
    }
    std::optional<FileHeader> header = header_in(line, table);
    if (!header) continue;
    header->body = static_cast<std::streamoff>(start.size() - rest.size());
    header->body_line = number + 1;
    header->drawn = header->syntax.separator == '|' && is_rule(take_line(rest).text);
    return *std::move(header);
  }
  return Error{ErrorCode::invalid,
               fmt::format("none of its first {} lines is a header with {}, separated by tabs, commas, semicolons or "
                           "bars. Export it as CSV with a header, or {}",
                           kHeaderWithinLines, Columns::needed_by(table), kReadTheDatabase)};
}

}  // namespace kindred
