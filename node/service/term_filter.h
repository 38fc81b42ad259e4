#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "node/scan/scan.h"

namespace re2 {
class RE2;
}

namespace kindred {

// A client's `term_regex`. The client chooses what it costs to compile and to match, so both happen in match(), which
// belongs on Lane::compute.
class TermFilter {
 public:
  // `of_keys` is for a scan that has no terms.
  TermFilter(std::string pattern, bool of_keys) : pattern_(std::move(pattern)), of_keys_(of_keys) {}

  // Says of the first rows whether they match: of as many as a bounded amount of work allows, and of one at least.
  // Fails, even with no rows, if the pattern is malformed or past a limit.
  Result<std::vector<bool>> match(const std::vector<ScanRow>& rows);

 private:
  Status compile();

  std::string pattern_;
  bool of_keys_;
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace kindred
