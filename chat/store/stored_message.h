#pragma once

#include "chat/store/channels.h"

namespace kindred::chat {

// An edit or a repeated post that raced with a delete is a sibling of its tombstone.
[[nodiscard]] bool is_deleted(const Fetched& message);

// The two keys of one id in a channel: the message, and the record of its delete. The record outlives the tombstone,
// which the cluster removes after a while.
class StoredMessage {
 public:
  StoredMessage(KeyValue& cluster, const HistoryOptions& options, const BucketId& channel, MessageId id);

  // For an id that has just been made.
  Async<Ok> add(const Document& message, Instant deadline);

  // For an id that may have been used before.
  Async<Ok> add_once(const Document& message, Instant deadline);

  Async<Ok> edit(std::string_view text, Instant deadline);
  Async<Ok> remove(Instant deadline);

 private:
  struct State {
    Fetched message;
    Fetched record;
    ReadSiblings posts;
    ReadSiblings deleted_posts;

    [[nodiscard]] bool was_deleted() const;
  };

  Async<State> read(Instant deadline);
  Async<Ok> repeat(const State& state, const Document& message, Instant deadline);
  Async<Ok> record_delete(const State& state, Instant deadline);
  Async<Ok> write(const Document& message, std::string context, Instant deadline, bool if_absent = false);
  [[nodiscard]] Error failure(ErrorCode code, std::string_view before_id, std::string_view after_id = {}) const;

  KeyValue& cluster_;
  const HistoryOptions& options_;
  MessageId id_;
  ObjectKey key_;
  ObjectKey record_key_;
};

}  // namespace kindred::chat
