#pragma once

#include <optional>

#include "node/scan/scan.h"
#include "node/service/pages.h"
#include "node/service/shown_object.h"
#include "node/service/term_filter.h"

namespace kindred {

class Service;

struct Row {
  std::string term;  // Empty in a scan of keys.
  std::string key;
  ShownObject object;              // Empty unless asked for.
  std::uint64_t stored_bytes = 0;  // As in ScanRow.

  [[nodiscard]] std::size_t size() const { return term.size() + key.size() + object.size(); }
};

struct RowSelection {
  ScanRequest scan;
  bool keep_siblings = false;
  std::optional<TermFilter> filter;    // If there is one, only the rows that it passes count.
  std::optional<std::uint32_t> limit;  // Once it is reached, the last page has a continuation.
  Duration timeout{0};                 // For all the pages together. Zero for none.
  bool allow_lost = false;             // Otherwise an object that has lost a sibling fails the page.
  bool accept_partial = false;  // The caller can tell its client that keys may have been lost. Otherwise that fails.
  bool partial = false;         // A page so far was.
};

[[nodiscard]] Error answer_would_be_partial();

// What listings, index queries and range reads have in common.
[[nodiscard]] Pages<Row> select_rows(Service& service, RowSelection selection);

}  // namespace kindred
