#pragma once

#include "chat/store/login.h"
#include "client/offline_store.h"
#include "client/privacy_store.h"
#include "client/roster_store.h"

namespace kindred::client {

using chat::Login;

// The blocking form of chat::load_login(). The stores must have one client.
inline Result<Login> load_login(const std::string& player, RosterStore& rosters, PrivacyStore& privacy,
                                OfflineStore& offline, Deadline deadline = {}) {
  const Instant due = rosters.documents().cluster().resolve(deadline);
  return finish(chat::load_login(player, rosters.shared(), privacy.shared(), offline.shared(), due));
}

}  // namespace kindred::client
