#pragma once

#include "chat/store/mailboxes.h"
#include "chat/store/privacy_lists.h"
#include "chat/store/rosters.h"

namespace kindred::chat {

struct Login {
  Roster roster;
  Privacy privacy;
  std::vector<OfflineMessage> messages;
};

// Everything that a login needs, read in one round trip. The stores must be on one cluster. It fails unless
// the privacy lists are read for certain, and the roster too if one of them names a group or a subscription.
Async<Login> load_login(const std::string& player, Rosters& rosters, PrivacyLists& privacy, Mailboxes& offline,
                        Instant deadline);

}  // namespace kindred::chat
