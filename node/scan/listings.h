#pragma once

#include "node/peer/rpc.h"
#include "node/scan/shard_scan.h"

namespace kindred {

// What the shards that were asked have listed for one page of a scan. Pure.
class Listings {
 public:
  struct Candidate {
    ScanPosition position;
    bool agreed = false;      // Every owner that answered lists the same plain version, and nobody lists another.
    std::string object;       // Encoded, if some shard sent it.
    std::uint64_t bytes = 0;  // Of the largest copy.
  };
  struct Merged {
    std::vector<Candidate> candidates;
    std::optional<ScanPosition> next;
  };

  Listings(std::shared_ptr<const ClusterConfig> config, const std::vector<Target>& asked,
           std::vector<Result<ShardListing>> replies);

  // Fails unless enough owners of each of these arcs have answered, for a bucket with this many copies.
  Status check_coverage(std::span<const Arc> arcs, std::uint32_t copies, std::uint32_t owners_needed) const;

  // Whether keys of these arcs may have been lost, by the word of every owner that has answered.
  [[nodiscard]] bool may_lack_keys(std::span<const Arc> arcs, std::uint32_t copies) const;

  // The rows in order, as far as every shard's listing reaches, up to the request's limit.
  [[nodiscard]] Merged merge(const ScanRequest& request);

  // The same for a listing of buckets. One is agreed if the first of its keys that any shard lists would be.
  [[nodiscard]] Merged merge_buckets(const std::string& type);

 private:
  // `key_at` gives the key that a row stands for.
  Merged merge(const ScanRequest& request, const std::function<ObjectKey(const ScanPosition&)>& key_at);
  [[nodiscard]] std::vector<NodeId> owners_heard(Arc arc, std::uint32_t copies) const;

  std::shared_ptr<const ClusterConfig> config_;
  std::map<Target, ShardListing> listings_;
  std::string failures_;
};

}  // namespace kindred
