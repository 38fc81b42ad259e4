#pragma once

#include "chat/store/mailboxes.h"
#include "client/document_store.h"

namespace kindred::client {

using chat::Letter;
using chat::OfflineRules;

// The blocking form of chat::Mailboxes, whose header describes each call. Thread-safe. The client must outlive it.
class OfflineStore {
 public:
  OfflineStore(Client& client, BucketId bucket, OfflineRules rules = {}, StoreOptions options = {})
      : client_(client), mailboxes_(client.key_value(), std::move(bucket), rules, std::move(options)) {}

  Result<std::string> append(const std::string& player, const Letter& letter, Deadline deadline = {}) {
    return finish(mailboxes_.append(player, letter, client_.resolve(deadline)));
  }

  Result<std::vector<chat::OfflineMessage>> fetch(const std::string& player, Deadline deadline = {}) {
    return finish(mailboxes_.fetch(player, client_.resolve(deadline)));
  }

  Status acknowledge(const std::string& player, std::span<const std::string> ids, Deadline deadline = {}) {
    return finish(mailboxes_.acknowledge(player, ids, client_.resolve(deadline)));
  }

  [[nodiscard]] DocumentStore& documents() { return documents_; }

  // The store as coroutines, for calls that take several stores.
  [[nodiscard]] chat::Mailboxes& shared() { return mailboxes_; }

 private:
  Client& client_;
  chat::Mailboxes mailboxes_;
  DocumentStore documents_{client_, mailboxes_.documents()};
};

}  // namespace kindred::client
