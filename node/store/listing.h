#pragma once

#include "node/store/scan_request.h"
#include "node/store/store.h"

// Lists one page of a store's live keys, index entries or buckets.
namespace kindred {

struct ListedRow {
  ScanPosition position;
  std::uint64_t digest = 0;  // Zero in an index.
  bool plain = false;        // One sibling, and alive.
  std::string object;        // Encoded. Sent by the first owner that is up, if objects were asked for.
  std::uint64_t bytes = 0;   // About the size of the stored object. Zero in an index.
};

struct ShardListing {
  std::vector<ListedRow> rows;
  bool more = false;
  ArcSet unfilled;
  ArcsByCopies possibly_lost;
};

// Bytes that sort as positions do in the given index, or among keys if it is empty.
[[nodiscard]] std::string scan_order(const std::string& index, const ScanPosition& position);

Async<ShardListing> list_range(const ShardContext& shard, Store& store, ScanRequest request);

// Each row's key is the name of a bucket. Its term is the bucket's first live key here, which the rest describes.
Async<ShardListing> list_buckets(const ShardContext& shard, Store& store, const std::string& type,
                                 const std::optional<std::string>& after);

}  // namespace kindred
