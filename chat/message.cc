#include "chat/message.h"

#include "base/json_text.h"
#include "chat/fingerprint.h"

namespace kindred::chat {
namespace {

WallTime time_of_member(const Document& message, std::string_view name) {
  const auto found = message.members.find(name);
  return found != message.members.end() ? found->second.written : kNever;
}

bool keep_posts_apart(Document& one, Document& other) { return may_be_same_post(one, other); }

}  // namespace

const Format kMessageFormat = {.kind = "message", .mod = "message", .id_member = "id", .keep_apart = keep_posts_apart};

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
  if (message.member("text") == text) return Ok{};
  if (const std::string post = post_of(message); !post.empty()) {
    message.set_member("post", Value::of(post), time_of_member(message, "author"));
  }
  message.set_member("text", Value::of(text), message.tick(now));
  return Ok{};
}

std::string post_of(const Document& message) {
  if (!message.member("post").empty()) return std::string(message.member("post"));
  const bool edited = time_of_member(message, "text") > time_of_member(message, "author");
  return message.member("author").empty() || edited ? ""
                                                    : fingerprint(message.member("author"), message.member("text"));
}

bool may_be_same_post(const Document& one, const Document& other) {
  const auto agree = [](std::string_view a, std::string_view b) { return a.empty() || b.empty() || a == b; };
  return agree(one.member("author"), other.member("author")) && agree(post_of(one), post_of(other));
}

Document record_of_delete(const Document& message, WallTime now) {
  Document record;
  record.latest = now;
  if (const std::string post = post_of(message); !post.empty()) record.set_member("post", Value::of(post), now);
  return record;
}

Message message_from(MessageId id, const Document& message) {
  Message result{id, std::string(message.member("author")), std::string(message.member("text"))};
  const auto text = message.members.find("text");
  if (text != message.members.end() && text->second.written > time_of(id)) result.edited = text->second.written;
  return result;
}

}  // namespace kindred::chat
