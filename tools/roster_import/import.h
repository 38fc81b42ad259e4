#pragma once

#include <atomic>

#include "client/roster_store.h"
#include "tools/roster_import/staged_rosters.h"

namespace kindred {

struct RosterTally {
  std::atomic<std::size_t> players = 0;
  std::atomic<std::size_t> imported = 0;  // Contacts that were added, or corrected.
  std::atomic<std::size_t> left_alone = 0;
  std::atomic<std::size_t> failed_players = 0;
};

// A roster that cannot be changed is named on stderr and passed over, but a cluster that is failing ends the import.
// `on_progress` is called on the caller's thread, with the number of contacts that were dealt with since the last call.
Status import_rosters(StagedRosters& staged, client::RosterStore& store, RosterTally& tally,
                      const std::function<void(std::size_t contacts)>& on_progress);

}  // namespace kindred
