#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/object.h"
#include "ring/key.h"

namespace kindred {

// A place in a scan's order: by term, then by key. It outlives its key and means the same on every node.
struct ScanPosition {
  std::string term;  // Empty in a scan of keys.
  std::string key;

  bool operator==(const ScanPosition&) const = default;
};

// Asks for one page of a bucket's live keys, in the order of their names or of one index.
struct ScanRequest {
  BucketId bucket;
  std::string index;                 // Empty to scan the keys themselves.
  std::optional<std::string> first;  // The bounds are keys, or the index's terms. Both are included.
  std::optional<std::string> last;
  std::optional<ScanPosition> after;  // Where the previous page ended.
  bool backwards = false;
  bool with_objects = false;
  std::uint32_t limit = 1000;
  std::uint32_t owners_needed = 1;  // For each arc, how many owners must answer. It shrinks to fit, as quorums do.
};

struct ScanRow {
  ScanPosition position;
  Object object;  // Merged from the owners. Empty unless asked for.
};

// A page may hold fewer rows than its limit, or none, and still not be the last.
struct ScanPage {
  std::vector<ScanRow> rows;
  std::optional<ScanPosition> next;  // For ScanRequest::after. Empty on the last page.
};

struct BucketPage {
  std::vector<std::string> names;
  std::optional<std::string> next;
};

}  // namespace kindred
