#pragma once

#include "client/offline_store.h"
#include "client/privacy_store.h"
#include "client/roster_store.h"

namespace kindred::client {

struct Login {
  chat::Roster roster;
  chat::Privacy privacy;
  std::vector<chat::OfflineMessage> messages;
};

// Everything that a login needs, read in one round trip. The stores must be on one cluster. It fails unless
// the privacy lists are read for certain, and the roster too if one of them names a group or a subscription.
Result<Login> load_login(const std::string& player, RosterStore& rosters, PrivacyStore& privacy, OfflineStore& offline,
                         Deadline deadline = {});

}  // namespace kindred::client
