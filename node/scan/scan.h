#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/object.h"
#include "node/store/scan_request.h"

namespace kindred {

struct ScanRow {
  ScanPosition position;
  Object object;            // Merged from the owners. Empty unless asked for.
  std::uint64_t bytes = 0;  // About what one copy takes. Zero in an index.
};

// A page may hold fewer rows than its limit, or none, and still not be the last.
struct ScanPage {
  std::vector<ScanRow> rows;
  std::optional<ScanPosition> next;  // For ScanRequest::after. Empty on the last page.
  bool partial = false;              // Keys that belong here may have been lost.
};

struct BucketPage {
  std::vector<std::string> names;
  std::optional<std::string> next;
  bool partial = false;
};

}  // namespace kindred
