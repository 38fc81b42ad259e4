#pragma once

#include "chat/store/archives.h"
#include "client/document_store.h"

namespace kindred::client {

// The blocking form of chat::Archives, whose header describes each call. Thread-safe. The client must outlive it.
class ArchiveStore {
 public:
  ArchiveStore(Client& client, BucketId bucket, StoreOptions options = {})
      : client_(client), archives_(client.key_value(), std::move(bucket), std::move(options)) {}

  Result<chat::ArchiveReceipt> append(const std::string& player, const chat::ArchivedMessage& message,
                                      Deadline deadline = {}) {
    return finish(archives_.append(player, message, client_.resolve(deadline)));
  }

  Result<std::vector<chat::ArchiveReceipt>> append_all(const std::string& player,
                                                       std::span<const chat::ArchivedMessage> messages,
                                                       Deadline deadline = {}) {
    return finish(archives_.append_all(player, messages, client_.resolve(deadline)));
  }

  Result<chat::ArchivePage> page(const std::string& player, const chat::ArchiveQuery& query = {},
                                 Deadline deadline = {}) {
    return finish(archives_.page(player, query, client_.resolve(deadline)));
  }

  Result<chat::Trimmed> trim(const std::string& player, const chat::ArchiveTrim& trim, Deadline deadline = {}) {
    return finish(archives_.trim(player, trim, client_.resolve(deadline)));
  }

  [[nodiscard]] DocumentStore& documents() { return documents_; }

 private:
  Client& client_;
  chat::Archives archives_;
  DocumentStore documents_{client_, archives_.documents()};
};

}  // namespace kindred::client
