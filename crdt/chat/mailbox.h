#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/chat/envelope.h"

namespace kindred::chat {

extern const Format kMailboxFormat;

struct OfflineMessage {
  std::string id;  // Unique in the mailbox for ever.
  std::string from;
  std::string stanza;
  WallTime arrived;
  std::optional<WallTime> expires;

  bool operator==(const OfflineMessage&) const = default;
};

// The messages that wait for one player.
class Mailbox {
 public:
  explicit Mailbox(Document document = {}) : document_(std::move(document)) {}

  // Does nothing if the id is waiting or acknowledged. The time of arrival is moved after that of every waiting
  // message. ErrorCode::too_large if `quota` messages wait, which a merge may exceed.
  Status append(const OfflineMessage& message, std::size_t quota);

  // Final: it beats every append of that id, even a later one.
  Status acknowledge(std::string_view id, WallTime now);

  void remove_expired(WallTime now);

  // In order of arrival, without the expired.
  [[nodiscard]] std::vector<OfflineMessage> waiting(WallTime now) const;

  [[nodiscard]] const Document& document() const& { return document_; }
  [[nodiscard]] Document document() && { return std::move(document_); }

 private:
  Document document_;
};

}  // namespace kindred::chat
