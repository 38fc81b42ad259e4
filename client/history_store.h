#pragma once

#include <mutex>
#include <set>

#include "chat/message.h"
#include "client/document_store.h"

namespace kindred::client {

class StoredMessage;

struct HistoryOptions {
  // A bucket type that was created with kHistoryProperties. Each channel is a bucket of it.
  std::string type = "history";

  // Below chat::kMakerCount, and different for each chat server, so that no two make the same id. Random if empty.
  std::optional<std::uint32_t> server_number;

  chat::DocumentLimits limits;
  std::function<WallTime()> clock = wall_clock;  // As in StoreOptions.
  OnDamage on_damage;
};

inline constexpr std::string_view kHistoryProperties = R"({"props":{"placement_prefix":4,"document_kind":"message"}})";

// The messages of channels. Thread-safe. A delete is final, whatever it races with. Pages are oldest first, and
// shorter than `count` only where the channel ends. Different messages that were posted with one id while nodes were
// cut off from each other are all shown, in one page, which may then be longer.
class HistoryStore {
 public:
  using Page = std::vector<chat::Message>;

  explicit HistoryStore(KeyValue& cluster, HistoryOptions options = {});

  Result<chat::MessageId> post(const std::string& channel, std::string_view author, std::string_view text,
                               Deadline deadline = {});

  // With an id from next_id(), a post is safe to repeat, also after the message has been edited or deleted.
  // ErrorCode::conflict if the id is, or was, another message's.
  [[nodiscard]] chat::MessageId next_id(Deadline deadline = {});
  Status post_as(const std::string& channel, chat::MessageId id, std::string_view author, std::string_view text,
                 Deadline deadline = {});

  // ErrorCode::not_found if the message is not there.
  Status edit(const std::string& channel, chat::MessageId id, std::string_view text, Deadline deadline = {});

  // Succeeds also if the message is not there.
  Status remove(const std::string& channel, chat::MessageId id, Deadline deadline = {});

  Result<Page> latest(const std::string& channel, std::size_t count, Deadline deadline = {});
  Result<Page> before(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {});
  Result<Page> after(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {});

  // Up to half the count from before the id, and the rest from the id on.
  Result<Page> around(const std::string& channel, chat::MessageId id, std::size_t count, Deadline deadline = {});

 private:
  // It includes the id that it starts from.
  struct Walk {
    chat::MessageId from;
    bool backwards;
    std::size_t count;
  };

  Result<Page> walk(const std::string& channel, const Walk& walk, Deadline deadline);
  Status collect(Range range, std::size_t count, Page& page, Instant deadline);
  bool may_have_ids_after(const std::string& channel, chat::MessageId id, Instant deadline);
  [[nodiscard]] StoredMessage stored(const std::string& channel, chat::MessageId id) const;
  [[nodiscard]] WallTime now(Instant deadline) const;

  KeyValue& cluster_;
  const HistoryOptions options_;
  chat::IdMaker ids_;

  std::mutex mutex_;
  std::set<std::string> checked_channels_;  // They had no ids in future windows.
  Instant checks_lapse_;
};

}  // namespace kindred::client
