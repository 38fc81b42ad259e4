#pragma once

#include <mutex>
#include <set>

#include "chat/message.h"
#include "chat/store/documents.h"

namespace kindred::chat {

class StoredMessage;

struct HistoryOptions {
  // A bucket type that was created with kHistoryProperties. Each channel is a bucket of it.
  std::string type = "history";

  // Below kMakerCount, and different for each chat server, so that no two make the same id. Random if empty.
  std::optional<std::uint32_t> server_number;

  DocumentLimits limits;
  OnDamage on_damage;
  std::size_t most_page_bytes = SIZE_MAX;  // A page with more text than this is ErrorCode::too_large.
};

inline constexpr std::string_view kHistoryProperties = R"({"props":{"placement_prefix":4,"document_kind":"message"}})";

// What a process remembers of channels between calls. Thread-safe.
class ChannelMemory {
 public:
  explicit ChannelMemory(std::uint32_t maker) : ids_(maker) {}

  [[nodiscard]] IdMaker& ids() { return ids_; }

  // Whether the channel was lately seen to have no ids in windows that have not begun.
  [[nodiscard]] bool was_checked(const BucketId& channel, Instant now);
  void note_checked(const BucketId& channel);

 private:
  IdMaker ids_;
  std::mutex mutex_;
  std::set<BucketId> checked_;
  Instant checks_lapse_;
};

// The messages of channels. Thread-safe. A delete is final, whatever it races with. Pages are oldest first, and
// shorter than `count` only where the channel ends. Different messages that were posted with one id while nodes were
// cut off from each other are all shown, in one page, which may then be longer.
class Channels {
 public:
  using Page = std::vector<Message>;

  // `cluster` and `memory` must outlive it.
  Channels(KeyValue& cluster, ChannelMemory& memory, HistoryOptions options = {});

  Async<MessageId> post(const std::string& channel, std::string_view author, std::string_view text, Instant deadline);

  // With an id from next_id(), a post is safe to repeat, also after the message has been edited or deleted.
  // ErrorCode::conflict if the id is, or was, another message's.
  Async<MessageId> next_id(Instant deadline);
  Async<Ok> post_as(const std::string& channel, MessageId id, std::string_view author, std::string_view text,
                    Instant deadline);

  // ErrorCode::not_found if the message is not there.
  Async<Ok> edit(const std::string& channel, MessageId id, std::string_view text, Instant deadline);

  // Succeeds also if the message is not there.
  Async<Ok> remove(const std::string& channel, MessageId id, Instant deadline);

  Async<Page> latest(const std::string& channel, std::size_t count, Instant deadline);
  Async<Page> before(const std::string& channel, MessageId id, std::size_t count, Instant deadline);
  Async<Page> after(const std::string& channel, MessageId id, std::size_t count, Instant deadline);

  // Up to half the count from before the id, and the rest from the id on.
  Async<Page> around(const std::string& channel, MessageId id, std::size_t count, Instant deadline);

 private:
  // It includes the id that it starts from.
  struct Walk {
    MessageId from;
    bool backwards;
    std::size_t count;
  };

  Async<Page> walk(const std::string& channel, Walk walk, Instant deadline);
  Async<Ok> collect(Range range, std::size_t count, Page& page, Instant deadline);
  Async<bool> may_have_ids_after(const std::string& channel, MessageId id, Instant deadline);
  [[nodiscard]] StoredMessage stored(const std::string& channel, MessageId id) const;

  KeyValue& cluster_;
  ChannelMemory& memory_;
  const HistoryOptions options_;
};

}  // namespace kindred::chat
