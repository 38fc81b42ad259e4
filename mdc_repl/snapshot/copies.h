#pragma once

#include "node/peer/envelope.h"
#include "node/store/copies.h"

namespace kindred {
struct ExtensionPoints;
}

// One shard's part in reading a page of entries: it lists its copies, tombstones and strays included.
namespace kindred::snapshot {

struct ListCopies {
  static constexpr MessageKind kKind{95};
  using Reply = CopyListing;

  std::string prefix;  // These four are a CopyRange.
  std::string after;
  std::uint64_t budget_bytes = 0;
  bool strays_only = false;
};

void serve_copy_listings(const ExtensionPoints& node);

}  // namespace kindred::snapshot
