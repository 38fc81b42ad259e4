#include "tools/roster_import/table_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/json_text.h"
#include "base/text.h"
#include "tools/roster_import/dialect_choice.h"
#include "tools/roster_import/file_rows.h"

namespace kindred {
namespace {

constexpr std::string_view kNullWord = "NULL";

// Gathers what only the whole file can tell: how its dates and its nulls are meant.
class Survey {
 public:
  Survey(const Columns& columns, const FileOptions& options) : columns_(columns), options_(options) {}

  Status add(const TableRow& row) {
    for (const std::string& cell : row.cells) {
      if (check_utf8("", cell)) continue;
      return Error{
          ErrorCode::invalid,
          fmt::format("line {} is not UTF-8; name the file's encoding, as in --encoding windows-1252. If mysql "
                      "wrote it, run that again with --default-character-set=utf8mb4",
                      row.number)};
    }
    for (const Column column : kTextColumns) {
      const std::string_view text = columns_.text(row, column);
      Spellings& seen = spellings_[column];
      seen.has_empty |= text.empty();
      if (text == kNullWord && ++seen.null_words == 1) seen.first_null_word = row.number;
      has_emoji_ |= std::ranges::any_of(text, [](unsigned char c) { return c >= 0xF0; });
    }
    has_question_mark_ |= columns_.text(row, Column::nick).find('?') != std::string_view::npos;
    if (!options_.date_order) add_date(columns_.word(row, Column::created_at), row.number);
    return Ok{};
  }

  // A date such as 25/12/2023 settles it for the whole file.
  [[nodiscard]] Result<DateOrder> date_order() const {
    if (options_.date_order) return *options_.date_order;
    if (doubtful_date_.empty() || proven_.size() == 1) return proven_.empty() ? DateOrder::day_first : *proven_.begin();
    return Error{ErrorCode::invalid,
                 doubtful_date_ + " may have its day or its month first; give --date-order dmy or --date-order mdy"};
  }

  // The places of the cells in which the word NULL stands for null.
  [[nodiscard]] Result<std::vector<std::size_t>> nullable_places(RosterTable table) const {
    std::vector<Column> nullable{Column::ask, Column::approved, Column::created_at, Column::priority};
    for (const auto& [column, seen] : spellings_) {
      // A file with empty cells has another way to say "none". ejabberd's own columns are never null, but a join's are.
      const bool is_ejabberds = column == Column::nick || column == Column::ask_message || table == RosterTable::groups;
      if (!options_.null_is_text && is_ejabberds && !seen.has_empty && seen.null_words > 1) {
        return Error{ErrorCode::invalid,
                     fmt::format("line {}: NULL may be a text or SQL's null; give --null text or --null empty",
                                 seen.first_null_word)};
      }
      if (!options_.null_is_text.value_or(is_ejabberds || seen.has_empty)) nullable.push_back(column);
    }
    std::vector<std::size_t> places;
    for (const Column column : nullable) {
      if (const auto place = columns_.place_of(column)) places.push_back(*place);
    }
    return places;
  }

  [[nodiscard]] bool may_have_lost_emoji() const { return has_question_mark_ && !has_emoji_; }

 private:
  struct Spellings {
    bool has_empty = false;
    std::uint64_t null_words = 0;
    std::uint64_t first_null_word = 0;
  };

  void add_date(const std::string& date, std::uint64_t line) {
    if (date.find_first_of("/-") > 2) return;
    const auto day_first = parse_date(date, DateOrder::day_first);
    const auto month_first = parse_date(date, DateOrder::month_first);
    if (day_first == month_first) return;
    if (!day_first || !month_first) {
      proven_.insert(day_first ? DateOrder::day_first : DateOrder::month_first);
    } else if (doubtful_date_.empty()) {
      doubtful_date_ = fmt::format("line {}: the date {}", line, quote(date));
    }
  }

  const Columns& columns_;
  const FileOptions& options_;
  std::map<Column, Spellings> spellings_;
  std::set<DateOrder> proven_;
  std::string doubtful_date_;
  bool has_emoji_ = false;
  bool has_question_mark_ = false;
};

RowSource rows_of(std::streambuf& text, FileHeader header, Dialect dialect, std::vector<std::size_t> nullable) {
  return [&text, header = std::move(header), dialect, nullable = std::move(nullable)](const RowVisitor& visit) {
    if (Status visited = visit({header.body_line - 1, header.headings}); !visited) return visited;
    const auto with_nulls = [&](const TableRow& row) {
      const auto is_null = [&](std::size_t place) { return place < row.cells.size() && row.cells[place] == kNullWord; };
      if (std::ranges::none_of(nullable, is_null)) return visit(row);
      TableRow emptied = row;
      for (const std::size_t place : nullable) {
        if (is_null(place)) emptied.cells[place].clear();
      }
      return visit(emptied);
    };
    Evidence unused;
    return for_each_row(text, header, dialect, with_nulls, unused);
  };
}

}  // namespace

Result<TableFile> open_table_file(std::streambuf& text, RosterTable table, const FileOptions& options) {
  Result<FileHeader> header = find_header(text, table);
  if (!header) return header.error();
  const Columns columns(header->headings);
  if (Status usable = columns.check(table); !usable) return usable.error();
  if (header->drawn && options.dialect != Dialect::plain) {
    return Error{
        ErrorCode::invalid,
        fmt::format("it is a table that was drawn for a screen, which changes tabs, line breaks and the spaces "
                    "around a text. If that does no harm, add --format plain. Otherwise export it with `psql "
                    "--csv` or `mysql --batch`, or {}",
                    kReadTheDatabase)};
  }
  const Result<Dialect> dialect = options.dialect ? *options.dialect : choose_dialect(text, *header);
  if (!dialect) return dialect.error();

  Survey survey(columns, options);
  Evidence unused;
  const Status whole = for_each_row(
      text, *header, *dialect, [&](const TableRow& row) { return survey.add(row); }, unused);
  if (!whole) return whole.error();
  const Result<DateOrder> order = survey.date_order();
  if (!order) return order.error();
  Result<std::vector<std::size_t>> nullable = survey.nullable_places(table);
  if (!nullable) return nullable.error();

  TableFile file{rows_of(text, *std::move(header), *dialect, *std::move(nullable)), *order};
  if (*dialect == Dialect::escaped && survey.may_have_lost_emoji()) {
    file.remarks.emplace_back(
        "some nicks have a question mark, and none has an emoji. If mysql wrote the file without "
        "--default-character-set=utf8mb4, write it again with that and import it again");
  }
  return file;
}

}  // namespace kindred
