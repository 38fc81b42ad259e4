#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Rows of text, from a database or from a file.
namespace kindred {

struct TableRow {
  std::uint64_t number = 0;        // In a file the line on which it starts, and in a database its place. From 1.
  std::vector<std::string> cells;  // SQL's null is an empty one.
};

using RowVisitor = std::function<Status(const TableRow&)>;

// Gives the names of the columns as a first row, and then the other rows one at a time. A visitor's error ends it.
using RowSource = std::function<Status(const RowVisitor&)>;

// Without spaces at either end, non-breaking ones included.
[[nodiscard]] std::string_view unpadded(std::string_view text);

// Only the letters and digits, in lower case, so that "Created At" is created_at.
[[nodiscard]] std::string plain_word(std::string_view text);

}  // namespace kindred
