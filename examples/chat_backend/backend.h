#pragma once

#include "client/history_store.h"
#include "client/login.h"

namespace example {

using kindred::Result;
using kindred::Status;

// All that a chat server keeps, and the requests that touch more than one document. Thread-safe.
struct Backend {
  explicit Backend(kindred::client::ClientOptions options);

  static std::string jid_of(const std::string& player) { return player + "@chat.example"; }

  // Once for a new cluster. Until then a privacy check cannot tell its bucket from a mistyped one, and fails.
  Status create_buckets();

  // Each of these is safe to repeat after a failure.
  Status invite(const std::string& from, const std::string& to);
  Status accept(const std::string& player, const std::string& inviter);

  // To a player who is away, and is sent a push notification. False if they have blocked the sender.
  Result<bool> send(const std::string& from, const std::string& to, const std::string& id, const std::string& text);

  // Hands the waiting messages to `deliver`, and only then lets go of them.
  Status log_in(const std::string& player, const std::function<void(const kindred::chat::OfflineMessage&)>& deliver);

  kindred::client::Client client;
  kindred::client::RosterStore rosters;
  kindred::client::PrivacyStore privacy;
  kindred::client::OfflineStore offline;
  kindred::client::HistoryStore history;
};

}  // namespace example
