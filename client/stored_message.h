#pragma once

#include "client/history_store.h"

namespace kindred::client {

// An edit or a repeated post that raced with a delete is a sibling of its tombstone.
[[nodiscard]] bool is_deleted(const Fetched& message);

// The two keys of one id in a channel: the message, and the record of its delete. The record outlives the tombstone,
// which the cluster removes after a while.
class StoredMessage {
 public:
  StoredMessage(KeyValue& cluster, const HistoryOptions& options, const BucketId& channel, chat::MessageId id);

  // For an id that has just been made.
  Status add(const chat::Document& message, Instant deadline);

  // For an id that may have been used before.
  Status add_once(const chat::Document& message, Instant deadline);

  Status edit(std::string_view text, Instant deadline);
  Status remove(Instant deadline);

 private:
  struct State {
    Fetched message;
    Fetched record;
    ReadSiblings posts;
    ReadSiblings deleted_posts;

    [[nodiscard]] bool was_deleted() const;
  };

  Result<State> read(Instant deadline);
  Status repeat(const State& state, const chat::Document& message, Instant deadline);
  Status record_delete(const State& state, Instant deadline);
  Status write(const chat::Document& message, std::string context, Instant deadline, bool if_absent = false);
  [[nodiscard]] Error failure(ErrorCode code, std::string_view before_id, std::string_view after_id = {}) const;

  KeyValue& cluster_;
  const HistoryOptions& options_;
  chat::MessageId id_;
  ObjectKey key_;
  ObjectKey record_key_;
};

}  // namespace kindred::client
