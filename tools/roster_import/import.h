#pragma once

#include <atomic>

#include "client/roster_store.h"
#include "tools/roster_import/rosterusers.h"

namespace kindred {

// The path - is stdin. The encoding is a name that iconv knows; without one the bytes are given as they are.
Result<std::string> read_as_utf8(const std::string& path, const std::optional<std::string>& encoding);

struct RosterTally {
  std::atomic<std::size_t> imported = 0;
  std::atomic<std::size_t> left_alone = 0;
  std::atomic<std::size_t> failed_players = 0;
};

// A roster that cannot be changed is named on stderr and passed over, but a cluster that is failing ends the import.
Status import_rosters(const Rosterusers& file, client::RosterStore& store, RosterTally& tally);

}  // namespace kindred
