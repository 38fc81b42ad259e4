#include "server/options.h"

#include <algorithm>

#include "server/descriptor_shares.h"

namespace kindred {

HostOptions host_options(const NodeOptions& node) {
  const std::uint64_t largest_object = node.limits.max_object_bytes;
  // Merging never refuses an object, so siblings can take one well past the limit on writes.
  return {.data_dir = node.data_dir,
          .max_frame_bytes = std::max(8 * largest_object, 256 * kMiB),
          .max_queued_bytes = std::max(node.memory_bytes / 4, 2 * largest_object),
          .max_inbound_connections = share_descriptors(node.stores, node.loops).peers,
          .loops = node.loops};
}

}  // namespace kindred
