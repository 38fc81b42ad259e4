#pragma once

#include <string>
#include <vector>

namespace kindred {

// Rows of text, printed on stdout in aligned columns. A column that is empty in every row is left out.
class TextTable {
 public:
  explicit TextTable(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  // Takes one cell for each heading.
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

  void print() const;

 private:
  std::vector<std::string> headings_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace kindred
