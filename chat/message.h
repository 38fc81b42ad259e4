#pragma once

#include <optional>
#include <string>

#include "chat/envelope.h"
#include "chat/snowflake.h"

// One message of a channel: a document with no entries, whose top-level members are the message.
namespace kindred::chat {

extern const Format kMessageFormat;

struct Message {
  MessageId id{};
  std::string author;
  std::string text;
  std::optional<WallTime> edited;

  bool operator==(const Message&) const = default;
};

// Stamped with the id's time, so that a post which is repeated late undoes no edit.
Result<Document> new_message(MessageId id, std::string_view author, std::string_view text);

Status edit_message(Document& message, std::string_view text, WallTime now);

// The fingerprint of the author and the first text. Empty if an editor did not keep it.
[[nodiscard]] std::string post_of(const Document& message);

// False if the two are different messages that were given one id.
[[nodiscard]] bool may_be_same_post(const Document& one, const Document& other);

// What is kept for good of a deleted message: a document with its fingerprint, if that is known, and no author or text.
[[nodiscard]] Document record_of_delete(const Document& message, WallTime now);

[[nodiscard]] Message message_from(MessageId id, const Document& message);

}  // namespace kindred::chat
