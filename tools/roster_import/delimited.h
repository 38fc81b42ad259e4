#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Tables in text files, as `mysql --batch` and spreadsheets write them.
namespace kindred {

enum class TableFormat {
  detect,
  mysql,        // Tabs, no quoting, and backslash escapes.
  spreadsheet,  // RFC 4180 quoting, with tabs, commas, semicolons or bars.
};

struct TableRow {
  std::size_t line = 0;  // Where it starts, counting from 1.
  std::vector<std::string> cells;
  std::string problem;  // Why it could not be split, if so.
};

struct DelimitedTable {
  std::vector<std::string> columns;  // Each as column_name() gives it.
  std::vector<TableRow> rows;        // Without those that are empty or repeat the header.
  std::string remark;                // About a choice that the file left open.
};

// The header is the first line that `is_header` accepts, split at any one separator. What is above it is skipped.
// ErrorCode::not_found if there is none.
Result<DelimitedTable> read_table(std::string_view text, TableFormat format,
                                  const std::function<bool(const std::vector<std::string>& columns)>& is_header);

// Only the letters and digits, in lower case, so that "Created At" is created_at.
[[nodiscard]] std::string column_name(std::string_view heading);

// Without spaces at either end, non-breaking ones included.
[[nodiscard]] std::string_view unpadded(std::string_view text);

}  // namespace kindred
