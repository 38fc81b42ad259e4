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

// Everything that a login needs, read in one round trip. The stores must be on one cluster.
Result<Login> load_login(const std::string& player, RosterStore& rosters, PrivacyStore& privacy, OfflineStore& offline,
                         Deadline deadline = {});

}  // namespace kindred::client
