#pragma once

#include <optional>
#include <string>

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

}  // namespace kindred
