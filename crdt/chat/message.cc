#include "crdt/chat/message.h"

#include "crdt/chat/json.h"

namespace kindred::chat {

const Format kMessageFormat = {.kind = "message", .mod = "message", .id_member = "id"};

Result<Document> new_message(MessageId id, std::string_view author, std::string_view text) {
  if (author.empty()) return Error{ErrorCode::invalid, "a message needs an author"};
  for (const Status& sound : {check_utf8("the author", author), check_utf8("the message", text)}) {
    if (!sound) return sound.error();
  }
  Document message;
  message.set_member("author", Value::of(author), time_of(id));
  message.set_member("text", Value::of(text), time_of(id));
  return message;
}

Status edit_message(Document& message, std::string_view text, WallTime now) {
  if (Status sound = check_utf8("the message", text); !sound) return sound;
  if (message.member("text") != text) message.set_member("text", Value::of(text), message.tick(now));
  return Ok{};
}

Message message_from(MessageId id, const Document& message) {
  Message result{id, std::string(message.member("author")), std::string(message.member("text"))};
  const auto text = message.members.find("text");
  if (text != message.members.end() && text->second.written > time_of(id)) result.edited = text->second.written;
  return result;
}

}  // namespace kindred::chat
