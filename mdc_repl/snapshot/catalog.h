#pragma once

#include <map>
#include <string>

#include "node/cluster/config.h"

namespace kindred::snapshot {

// All that a snapshot records of a cluster besides its objects.
struct Catalog {
  ClusterId cluster{};
  std::string cluster_name;
  std::uint64_t removal_mark = 0;           // Zero at first, and rises before each removal of tombstones.
  std::map<std::string, Properties> types;  // Without `default`.
  std::map<BucketId, Properties> buckets;   // Only what is set on the bucket itself.

  [[nodiscard]] bool has_type(const std::string& name) const { return name == kDefaultType || types.contains(name); }
};

}  // namespace kindred::snapshot
