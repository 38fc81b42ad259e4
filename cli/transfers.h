#pragma once

#include <string>
#include <vector>

#include "cli/node_api.h"

// Following the data that moves between members.
namespace kindred {

Result<Json> fetch_status(const NodeApi& node);

// One line for each member that is still receiving arcs: how far it is, and what it waits for.
[[nodiscard]] std::vector<std::string> describe_transfers(const Json& status);

// Returns when no transfer is pending, and shows progress on stderr until then. If `node` stops answering or leaves
// the cluster, the others that `earlier_status` lists are asked.
Status wait_for_transfers(const NodeApi& node, const Json& earlier_status);

}  // namespace kindred
