#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "crdt/object.h"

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

using ObjectVisitor = std::function<void(const std::string& key, const Object& object)>;

// `for_each_object` shows objects to its argument. Each that is a roster with a contact becomes a player.
Result<SocialGraph> build_social_graph(const std::function<Status(const ObjectVisitor&)>& for_each_object);

}  // namespace kindred
