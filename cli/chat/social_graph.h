#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace kindred {

// Who knows whom, as the rosters in a snapshot say.
struct SocialGraph {
  struct Player {
    std::string key;
    std::string jid;                   // The key at the first contact's domain.
    std::string roster;                // As stored, with its siblings merged.
    std::vector<std::size_t> friends;  // The contacts whose local part is another player's key.
  };

  std::vector<Player> players;
  std::size_t friendships = 0;  // Each direction counts.
};

// Takes every object that is a roster with a contact, or only those in the named bucket. Fails if there is none.
Result<SocialGraph> read_social_graph(const std::string& snapshot_path, const std::optional<std::string>& bucket);

}  // namespace kindred
