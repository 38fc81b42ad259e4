#pragma once

#include "node/peer/envelope.h"
#include "node/scan/scan.h"
#include "node/storage/store.h"

// One shard's part in a scan: it lists what it holds, and leaves the judging to the Scanner.
namespace kindred {

struct ListedRow {
  ScanPosition position;
  std::uint64_t digest = 0;  // Zero in an index.
  bool plain = false;        // One sibling, and alive.
  std::string object;        // Encoded. Sent by the first owner that is up, if objects were asked for.
};

struct ShardListing {
  std::vector<ListedRow> rows;
  bool more = false;
  ArcSet unfilled;
};

struct ScanShard {
  static constexpr MessageKind kKind{40};
  using Reply = ShardListing;

  ScanRequest request;
};

// Each row's key is the name of a bucket.
struct ListShardBuckets {
  static constexpr MessageKind kKind{41};
  using Reply = ShardListing;

  std::string type;
  std::optional<std::string> after;
};

// Bytes that sort as positions do in the given index, or among keys if it is empty.
[[nodiscard]] std::string scan_order(const std::string& index, const ScanPosition& position);

void serve_scans(ShardContext& shard, Store& store);

}  // namespace kindred
