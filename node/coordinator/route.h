#pragma once

#include <optional>
#include <vector>

#include "node/view/view.h"

namespace kindred {

// Who is asked for one of a key's copies.
struct RouteEntry {
  std::optional<NodeId> owner;  // Empty if that member was removed.
  std::optional<NodeId> node;   // The owner, or its stand-in. Empty if nobody is left.

  [[nodiscard]] bool is_owner() const { return node && node == owner; }
};

struct RouteOptions {
  bool sloppy = true;
  bool self_first = false;              // This node holds a copy anyway, so it is the first to stand in.
  std::span<const NodeId> passed_over;  // Nodes to treat as down.
};

// One entry for each owner of the key under `placement`, in order.
[[nodiscard]] std::vector<RouteEntry> route(const ClusterView& view, const Placement& placement, const BucketId& bucket,
                                            Arc arc, const RouteOptions& options = {});

}  // namespace kindred
