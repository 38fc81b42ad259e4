#include "node/scan/shard_scan.h"

#include "node/peer/rpc.h"

namespace kindred {

void serve_scans(ShardContext& shard, Store& store) {
  shard.rpc.serve<ScanShard>([&](NodeId, ScanShard message, Callback<ShardListing> reply) {
    list_range(shard, store, std::move(message.request)).then(std::move(reply));
  });
  shard.rpc.serve<ListShardBuckets>([&](NodeId, const ListShardBuckets& request, Callback<ShardListing> reply) {
    list_buckets(shard, store, request.type, request.after).then(std::move(reply));
  });
}

}  // namespace kindred
