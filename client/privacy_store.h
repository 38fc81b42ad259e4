#pragma once

#include "chat/privacy.h"
#include "client/roster_store.h"

namespace kindred::client {

// Privacy lists, one document for each player. Thread-safe, and every call is safe to repeat. Blocks and unblocks go
// out even if the document cannot be read.
class PrivacyStore {
 public:
  PrivacyStore(KeyValue& cluster, BucketId bucket, StoreOptions options = {});

  // Servers decide by what this gives, so it is DocumentStore::load_for_certain().
  Result<chat::Privacy> load(const std::string& player, Deadline deadline = {});

  Status block(const std::string& player, std::string_view jid, Deadline deadline = {});
  Status unblock(const std::string& player, std::string_view jid, Deadline deadline = {});

  // These two remove the rules that they read, so they need a majority of the owners.
  Status set_list(const std::string& player, std::string_view name, std::span<const chat::PrivacyRule> rules,
                  Deadline deadline = {});
  Status remove_list(const std::string& player, std::string_view name, Deadline deadline = {});

  Status set_default(const std::string& player, std::string_view name, Deadline deadline = {});

  // Reads the roster too if a rule in force names a group or a subscription. Unless each read is certain, as
  // load() is, it gives an error and never an answer.
  enum class Verdict { denied, allowed };
  Result<Verdict> check(const std::string& player, const chat::PrivacyQuestion& question, RosterStore& rosters,
                        Deadline deadline = {});

  [[nodiscard]] DocumentStore& documents() { return documents_; }

 private:
  DocumentStore documents_;
};

}  // namespace kindred::client
