#pragma once

#include "chat/store/rosters.h"
#include "client/document_store.h"

namespace kindred::client {

using chat::Player;

// The blocking form of chat::Rosters, whose header describes each call. Thread-safe. The client must outlive it.
class RosterStore {
 public:
  RosterStore(Client& client, BucketId bucket, chat::RosterRules rules = {}, StoreOptions options = {})
      : client_(client), rosters_(client.key_value(), std::move(bucket), rules, std::move(options)) {}

  Result<chat::Roster> load(const std::string& player, Deadline deadline = {}) {
    return finish(rosters_.load(player, client_.resolve(deadline)));
  }

  Result<chat::Transition> apply(const std::string& player, std::string_view jid, chat::Direction direction,
                                 chat::Stanza stanza, std::string_view message = {}, Deadline deadline = {}) {
    return finish(rosters_.apply(player, jid, direction, stanza, message, client_.resolve(deadline)));
  }

  Result<chat::Transition> invite(const std::string& player, std::string_view jid, std::string_view message = {},
                                  Deadline deadline = {}) {
    return finish(rosters_.invite(player, jid, message, client_.resolve(deadline)));
  }

  Result<chat::Transition> invite_with_stanza(const std::string& player, std::string_view jid, std::string_view message,
                                              std::string_view whole_stanza, Deadline deadline = {}) {
    return finish(rosters_.invite_with_stanza(player, jid, message, whole_stanza, client_.resolve(deadline)));
  }

  Result<chat::Transition> accept(const std::string& player, std::string_view jid, Deadline deadline = {}) {
    return finish(rosters_.accept(player, jid, client_.resolve(deadline)));
  }

  Result<chat::Transition> remove(const std::string& player, std::string_view jid, Deadline deadline = {}) {
    return finish(rosters_.remove(player, jid, client_.resolve(deadline)));
  }

  Status add(const std::string& player, std::string_view jid, const chat::ContactEdit& changes = {},
             Deadline deadline = {}) {
    return finish(rosters_.add(player, jid, changes, client_.resolve(deadline)));
  }

  Status edit(const std::string& player, std::string_view jid, const chat::ContactEdit& changes,
              Deadline deadline = {}) {
    return finish(rosters_.edit(player, jid, changes, client_.resolve(deadline)));
  }

  Status befriend(const Player& one, const Player& other, Deadline deadline = {}) {
    return finish(rosters_.befriend(one, other, client_.resolve(deadline)));
  }

  Status unfriend(const Player& one, const Player& other, Deadline deadline = {}) {
    return finish(rosters_.unfriend(one, other, client_.resolve(deadline)));
  }

  Result<std::size_t> import(const std::string& player, std::span<const chat::Contact> contacts,
                             Deadline deadline = {}) {
    return finish(rosters_.import(player, contacts, client_.resolve(deadline)));
  }

  [[nodiscard]] const chat::RosterRules& rules() const { return rosters_.rules(); }
  [[nodiscard]] DocumentStore& documents() { return documents_; }

  // The store as coroutines, for calls that take several stores.
  [[nodiscard]] chat::Rosters& shared() { return rosters_; }

 private:
  Client& client_;
  chat::Rosters rosters_;
  DocumentStore documents_{client_, rosters_.documents()};
};

}  // namespace kindred::client
