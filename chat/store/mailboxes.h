#pragma once

#include <span>

#include "chat/mailbox.h"
#include "chat/store/documents.h"

namespace kindred::chat {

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
class Mailboxes {
 public:
  Mailboxes(KeyValue& cluster, BucketId bucket, OfflineRules rules = {}, StoreOptions options = {});

  // Gives the message's id. ErrorCode::too_large at the quota, which is not checked if the mailbox cannot be read.
  // ErrorCode::conflict if the id is, or was, another message's.
  Async<std::string> append(const std::string& player, const Letter& letter, Instant deadline);

  // In order of arrival. It takes nothing out.
  Async<std::vector<OfflineMessage>> fetch(const std::string& player, Instant deadline);

  Async<Ok> acknowledge(const std::string& player, std::span<const std::string> ids, Instant deadline);

  [[nodiscard]] Documents& documents() { return documents_; }

 private:
  Async<Ok> take(const std::string& player, const Letter& letter, const std::string& id, Document& document,
                 ClusterTime time, Instant deadline);

  Documents documents_;
  const OfflineRules rules_;
};

}  // namespace kindred::chat
