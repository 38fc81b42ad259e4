#pragma once

#include "node/peer/envelope.h"
#include "node/scan/scan.h"
#include "node/store/listing.h"

// One shard's part in a scan: it lists what it holds, and leaves the judging to the Scanner.
namespace kindred {

struct ScanShard {
  static constexpr MessageKind kKind{40};
  using Reply = ShardListing;

  ScanRequest request;
};

struct ListShardBuckets {
  static constexpr MessageKind kKind{41};
  using Reply = ShardListing;

  std::string type;
  std::optional<std::string> after;
};

void serve_scans(ShardContext& shard, Store& store);

}  // namespace kindred
