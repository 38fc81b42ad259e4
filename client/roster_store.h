#pragma once

#include <span>

#include "chat/roster.h"
#include "client/document_store.h"

namespace kindred::client {

struct Player {
  std::string key;  // Such as sum1234.
  std::string jid;  // Such as sum1234@chat.example.
};

// Friends lists, one for each player. Thread-safe, and every call is safe to repeat. If the roster cannot be read,
// adds and removals still go out, and the Transition that they report starts from nothing; edits fail. A
// change that seems to be made already is ErrorCode::unavailable unless a majority of the owners confirm that.
class RosterStore {
 public:
  RosterStore(KeyValue& cluster, BucketId bucket, chat::RosterRules rules = {}, StoreOptions options = {});

  Result<chat::Roster> load(const std::string& player, Deadline deadline = {});

  // Records a presence stanza that the player sent to `jid` or received from it.
  Result<chat::Transition> apply(const std::string& player, std::string_view jid, chat::Direction direction,
                                 chat::Stanza stanza, std::string_view message = {}, Deadline deadline = {});

  // `jid` has invited the player.
  Result<chat::Transition> invite(const std::string& player, std::string_view jid, std::string_view message = {},
                                  Deadline deadline = {});

  // The player grants that invitation. ErrorCode::not_found if there is none, pending or granted.
  Result<chat::Transition> accept(const std::string& player, std::string_view jid, Deadline deadline = {});

  Result<chat::Transition> remove(const std::string& player, std::string_view jid, Deadline deadline = {});
  Status add(const std::string& player, std::string_view jid, const chat::ContactEdit& changes = {},
             Deadline deadline = {});
  Status edit(const std::string& player, std::string_view jid, const chat::ContactEdit& changes,
              Deadline deadline = {});

  // Each changes two rosters, one after the other. After a failure or a crash, call it again.
  Status befriend(const Player& one, const Player& other, Deadline deadline = {});
  Status unfriend(const Player& one, const Player& other, Deadline deadline = {});

  // See chat::Roster::import(). Gives how many contacts were new.
  Result<std::size_t> import(const std::string& player, std::span<const chat::Contact> contacts,
                             Deadline deadline = {});

  [[nodiscard]] DocumentStore& documents() { return documents_; }
  [[nodiscard]] const chat::RosterRules& rules() const { return rules_; }

 private:
  DocumentStore documents_;
  const chat::RosterRules rules_;
};

}  // namespace kindred::client
