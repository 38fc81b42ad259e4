#pragma once

#include "node/cluster/records.h"
#include "node/view/view.h"

// Compares the flags that a node is started with against what its data folder says. --members and --join may stay in a
// configuration file while the cluster grows, shrinks and moves, so the folder remembers them, and only what has
// changed in them since can contradict it.
namespace kindred {

// An error if the folder cannot be the one that the flags describe.
Status check_flags(const NodeOptions& options, const Identity& identity, const ClusterView& view);

// A note for the log and for status if --members has gained names that are no members'.
[[nodiscard]] std::optional<std::string> note_on_founders(const NodeOptions& options, const Identity& identity,
                                                          const ClusterConfig& config);

// Whether the flags have changed so that they expect this other member at a new address, or not at all.
[[nodiscard]] bool is_placed_elsewhere(const NodeOptions& options, const Identity& identity, const ClusterView& view,
                                       const Member& member);

// Called once the node is known not to be a copy.
void remember_start(NodeRecords& records, const NodeOptions& options, const std::string& folder_id);

}  // namespace kindred
