#include "cli/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace kindred {

void TextTable::print() const {
  if (rows_.empty()) return;
  std::vector<std::size_t> widths(headings_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (!row[i].empty()) widths[i] = std::max({widths[i], row[i].size(), headings_[i].size()});
    }
  }
  const auto print_row = [&widths](const std::vector<std::string>& row) {
    std::string line;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > 0) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  };
  print_row(headings_);
  std::ranges::for_each(rows_, print_row);
}

}  // namespace kindred
