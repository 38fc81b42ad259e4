#pragma once

#include "chat/store/privacy_lists.h"
#include "client/roster_store.h"

namespace kindred::client {

// The blocking form of chat::PrivacyLists, whose header describes each call. Thread-safe. The client must outlive it.
class PrivacyStore {
 public:
  using Verdict = chat::PrivacyLists::Verdict;

  PrivacyStore(Client& client, BucketId bucket, StoreOptions options = {})
      : client_(client), lists_(client.key_value(), std::move(bucket), std::move(options)) {}

  Result<chat::Privacy> load(const std::string& player, Deadline deadline = {}) {
    return finish(lists_.load(player, client_.resolve(deadline)));
  }

  Status block(const std::string& player, std::string_view jid, Deadline deadline = {}) {
    return finish(lists_.block(player, jid, client_.resolve(deadline)));
  }

  Status unblock(const std::string& player, std::string_view jid, Deadline deadline = {}) {
    return finish(lists_.unblock(player, jid, client_.resolve(deadline)));
  }

  Status set_list(const std::string& player, std::string_view name, std::span<const chat::PrivacyRule> rules,
                  Deadline deadline = {}) {
    return finish(lists_.set_list(player, name, rules, client_.resolve(deadline)));
  }

  Status remove_list(const std::string& player, std::string_view name, Deadline deadline = {}) {
    return finish(lists_.remove_list(player, name, client_.resolve(deadline)));
  }

  Status set_default(const std::string& player, std::string_view name, Deadline deadline = {}) {
    return finish(lists_.set_default(player, name, client_.resolve(deadline)));
  }

  Result<Verdict> check(const std::string& player, const chat::PrivacyQuestion& question, RosterStore& rosters,
                        Deadline deadline = {}) {
    return finish(lists_.check(player, question, rosters.shared(), client_.resolve(deadline)));
  }

  [[nodiscard]] DocumentStore& documents() { return documents_; }

  // The store as coroutines, for calls that take several stores.
  [[nodiscard]] chat::PrivacyLists& shared() { return lists_; }

 private:
  Client& client_;
  chat::PrivacyLists lists_;
  DocumentStore documents_{client_, lists_.documents()};
};

}  // namespace kindred::client
