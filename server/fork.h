#pragma once

#include <string>

#include "node/cluster/fork.h"

namespace kindred {

struct ForkedMember {
  ClusterId cluster{};
  Member member;
};

// Makes a copied data folder, which no node may be using, part of a new cluster. That cluster has no replication
// links, and its delivery destinations are paused. Safe to repeat. Without `force` it refuses what seems the original.
Result<ForkedMember> fork_data_folder(const std::string& folder, const Fork& fork, bool force);

}  // namespace kindred
