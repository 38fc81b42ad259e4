#pragma once

#include <span>

#include "chat/mailbox.h"
#include "client/document_store.h"

namespace kindred::client {

struct OfflineRules {
  std::size_t quota = 100;           // Refuses one more message. Servers that append at once may exceed it.
  std::optional<Duration> keep_for;  // Empty for ever.
};

struct Letter {
  std::string from;
  std::string stanza;
  std::string id;                     // Made at random if empty. Give one to make a repeated call harmless.
  std::optional<OfflineRules> rules;  // In place of the store's, as for an administrator.
};

// Messages for players who are away, one mailbox for each. Thread-safe. Fetch, deliver, and only then acknowledge: a
// crash between the steps repeats a message and loses none.
class OfflineStore {
 public:
  OfflineStore(KeyValue& cluster, BucketId bucket, OfflineRules rules = {}, StoreOptions options = {});

  // Gives the message's id. ErrorCode::too_large at the quota, which is not checked if the mailbox cannot be read.
  // ErrorCode::conflict if the id is, or was, another message's.
  Result<std::string> append(const std::string& player, const Letter& letter, Deadline deadline = {});

  // In order of arrival. It takes nothing out.
  Result<std::vector<chat::OfflineMessage>> fetch(const std::string& player, Deadline deadline = {});

  Status acknowledge(const std::string& player, std::span<const std::string> ids, Deadline deadline = {});

  [[nodiscard]] DocumentStore& documents() { return documents_; }

 private:
  DocumentStore documents_;
  const OfflineRules rules_;
};

}  // namespace kindred::client
