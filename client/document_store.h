#pragma once

#include "chat/store/documents.h"
#include "client/client.h"

namespace kindred::client {

using chat::IfUnread;
using chat::OnDamage;
using chat::StoreOptions;

// The blocking form of chat::Documents, whose header describes each call. Thread-safe. The client must outlive it.
class DocumentStore {
 public:
  using Change = std::function<Status(chat::Document& document, WallTime now)>;

  DocumentStore(Client& client, chat::Documents& documents) : client_(client), documents_(documents) {}

  Status update(const std::string& key, IfUnread if_unread, const Change& change, Deadline deadline = {}) {
    const auto at_once = [&](chat::Document& document, WallTime now) { return ready(change(document, now)); };
    return finish(documents_.update(key, if_unread, at_once, client_.resolve(deadline)));
  }

  Result<chat::Document> load(const std::string& key, Deadline deadline = {}) {
    return finish(documents_.load(key, client_.resolve(deadline)));
  }

  Result<chat::Document> load_for_certain(const std::string& key, Deadline deadline = {}) {
    return finish(documents_.load_for_certain(key, client_.resolve(deadline)));
  }

  Status merge_in(const std::string& key, const chat::Document& more, Deadline deadline = {}) {
    return finish(documents_.merge_in(key, more, client_.resolve(deadline)));
  }

  Status check_bucket(Deadline deadline = {}) { return finish(documents_.check_bucket(client_.resolve(deadline))); }

  Status create_bucket(Deadline deadline = {}) { return finish(documents_.create_bucket(client_.resolve(deadline))); }

  [[nodiscard]] Client& cluster() const { return client_; }

 private:
  Client& client_;
  chat::Documents& documents_;
};

}  // namespace kindred::client
