#pragma once

#include "chat/privacy.h"
#include "chat/store/rosters.h"

namespace kindred::chat {

// Privacy lists, one document for each player. Thread-safe, and every call is safe to repeat. Blocks and unblocks go
// out even if the document cannot be read.
class PrivacyLists {
 public:
  PrivacyLists(KeyValue& cluster, BucketId bucket, StoreOptions options = {});

  // Servers decide by what this gives, so it is Documents::load_for_certain().
  Async<Privacy> load(const std::string& player, Instant deadline);

  Async<Ok> block(const std::string& player, std::string_view jid, Instant deadline);
  Async<Ok> unblock(const std::string& player, std::string_view jid, Instant deadline);

  // These two remove the rules that they read, so they need a majority of the owners.
  Async<Ok> set_list(const std::string& player, std::string_view name, std::span<const PrivacyRule> rules,
                     Instant deadline);
  Async<Ok> remove_list(const std::string& player, std::string_view name, Instant deadline);

  Async<Ok> set_default(const std::string& player, std::string_view name, Instant deadline);

  // Reads the roster too if a rule in force names a group or a subscription. Unless each read is certain, as
  // load() is, it gives an error and never an answer.
  enum class Verdict { denied, allowed };
  Async<Verdict> check(const std::string& player, const PrivacyQuestion& question, Rosters& rosters, Instant deadline);

  [[nodiscard]] Documents& documents() { return documents_; }

 private:
  Documents documents_;
};

}  // namespace kindred::chat
