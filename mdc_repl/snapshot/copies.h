#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/peer/envelope.h"
#include "ring/arc_set.h"

namespace kindred {
class Shard;
}

// One shard's part in reading a page of entries: it lists its copies, tombstones and strays included.
namespace kindred::snapshot {

struct ListedCopy {
  std::string name;  // The row's, without its table. Names sort as keys do.
  std::uint64_t digest = 0;
  bool live = false;
  std::string object;  // Encoded. Of a key's owners, only the first that is up sends it.
};

struct CopyListing {
  std::vector<ListedCopy> copies;
  std::optional<std::string> reached;  // It is complete up to this name. Empty if it is complete to the end.
  ArcSet unfilled;
};

struct ListCopies {
  static constexpr MessageKind kKind{95};
  using Reply = CopyListing;

  std::string prefix;
  std::string after;
  std::uint64_t budget_bytes = 0;
  bool strays_only = false;
};

// Call it before the shard's loop starts.
void serve_copy_listings(Shard& shard);

}  // namespace kindred::snapshot
