#include "tools/roster_import/file_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"

namespace kindred {
namespace {

// The number in psql's "(4 rows)" or mysql's "4 rows in set (0.001 sec)".
std::optional<std::uint64_t> count_in_footer(const TableRow& row) {
  if (row.cells.size() != 1) return std::nullopt;
  std::string_view text = row.cells.front();
  const std::size_t space = text.find(" row");
  if (space == std::string_view::npos || !text.ends_with(')')) return std::nullopt;
  text = text.substr(0, space);
  return parse_integer<std::uint64_t>(text.substr(text.starts_with('(') ? 1 : 0));
}

// Tells the rows from the other lines, and checks that they are whole.
class Shape {
 public:
  explicit Shape(const FileHeader& header) : header_(header), columns_(header.headings) {}

  Result<bool> is_row(const TableRow& row, bool ends_the_text) {
    const std::size_t cells = row.cells.size();
    const std::size_t expected = header_.headings.size();
    if (const auto count = count_in_footer(row)) {
      if (*count == std::exchange(rows_, 0)) return false;
      return misfit(row.number, "the footer's count is not that of the rows above it");
    }
    if (is_decoration(row)) {
      // What is left of a row whose cell ended in a line break.
      if (short_row_ != 0 && short_row_ == last_row_ && cells < expected) return cut_in_two(short_row_);
      // People leave empty lines in a file, but only programs separate cells with bare bars.
      const bool is_empty_line = cells == 1 && row.cells.front().empty();
      if (is_empty_line && rows_ > 0 && header_.syntax.separator == '|' && !header_.padded && ends_with_text()) {
        return cut_in_two(row.number);
      }
      return false;
    }
    last_row_ = row.number;
    ++rows_;
    if (cells > expected)
      return misfit(row.number, fmt::format("it has {} cells and the header has {}", cells, expected));
    if (cells == expected) return true;
    // Spreadsheets and editors leave out empty cells at the end of a line. The second part of a row that was cut in two
    // is short as well, but it does not start as a row does.
    if (ends_the_text) return misfit(row.number, "the file ends in the middle of this row");
    if (!starts_as_a_row(row)) return cut_in_two(short_row_ != 0 ? short_row_ : row.number);
    short_row_ = row.number;
    return true;
  }

 private:
  [[nodiscard]] bool is_decoration(const TableRow& row) const {
    const auto is_empty = [](const std::string& cell) {
      return cell.find_first_not_of(" \t\r\x1a") == std::string::npos;
    };
    const std::string& first = row.cells.front();
    return std::ranges::all_of(row.cells, is_empty) || row.cells == header_.headings ||
           (row.cells.size() == 1 && (first == "```" || first == "\\.")) ||
           (header_.drawn &&
            std::ranges::all_of(row.cells, [&](const auto& cell) { return is_empty(cell) || is_rule(cell); }));
  }

  [[nodiscard]] bool ends_with_text() const {
    return std::ranges::any_of(kTextColumns,
                               [&](Column column) { return columns_.place_of(column) == header_.headings.size() - 1; });
  }

  [[nodiscard]] bool starts_as_a_row(const TableRow& row) const {
    const auto is_within = [&](Column column) { return columns_.place_of(column).value_or(0) < row.cells.size(); };
    const std::string state = plain_word(columns_.text(row, Column::subscription));
    const auto states = {"b", "t", "f", "n", "both", "to", "from", "none"};
    return is_within(Column::ask) && !columns_.word(row, Column::username).empty() &&
           columns_.text(row, Column::jid).find_first_of("@.") != std::string_view::npos &&
           std::ranges::find(states, state) != states.end();
  }

  [[nodiscard]] Error cut_in_two(std::uint64_t line) const {
    return misfit(line, fmt::format("it has fewer cells than the header's {}, as if a line break had cut a row in two",
                                    header_.headings.size()));
  }

  static Error misfit(std::uint64_t line, std::string_view problem) {
    return {ErrorCode::invalid,
            fmt::format("line {}: {}. Export the table as CSV, or {}", line, problem, kReadTheDatabase)};
  }

  const FileHeader& header_;
  Columns columns_;
  std::uint64_t rows_ = 0;  // Since the last footer.
  std::uint64_t last_row_ = 0;
  std::uint64_t short_row_ = 0;  // The latest.
};

}  // namespace

Status for_each_row(std::streambuf& text, const FileHeader& header, Dialect dialect, const RowVisitor& visit,
                    Evidence& evidence) {
  text.pubseekpos(header.body, std::ios::in);
  RowSplitter splitter(text, {header.syntax.separator, header.syntax.line_end, dialect}, header.body_line);
  Shape shape(header);
  TableRow row;
  while (true) {
    const Result<bool> more = splitter.next(row);
    evidence = splitter.evidence();
    if (!more)
      return Error{more.error().code, fmt::format("{}. Mend it, or {}", more.error().message, kReadTheDatabase)};
    if (!*more) return Ok{};
    const Result<bool> is_row = shape.is_row(row, splitter.hit_end());
    if (!is_row) return is_row.error();
    if (!*is_row) continue;
    if (header.padded) std::ranges::for_each(row.cells, [](std::string& cell) { cell = std::string(unpadded(cell)); });
    if (Status visited = visit(row); !visited) return visited;
  }
}

}  // namespace kindred
