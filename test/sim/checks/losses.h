#pragma once

#include <set>
#include <vector>

#include "node/salvage/quarantine_files.h"
#include "test/sim/world/world.h"

// What an operator sees of damage, and does about it.
namespace kindred::sim {

struct Losses {
  std::vector<QuarantinedCopy> quarantined;
  std::uint64_t unreadable_copies = 0;  // Quarantined, in a file that has since been damaged.
  std::set<ObjectKey> lost_keys;        // No member has the content of one of their siblings.
  bool possibly_lost = false;           // No owner of some arc can say what it held.

  [[nodiscard]] bool any() const {
    return !quarantined.empty() || unreadable_copies > 0 || !lost_keys.empty() || possibly_lost;
  }
};

// For a cluster at rest.
Result<Losses> losses_of(World& world, Cluster& cluster);

// These may fail in part, so look again afterwards.
void discard_quarantine(World& world, Cluster& cluster);
void accept_losses(World& world, Cluster& cluster);

}  // namespace kindred::sim
