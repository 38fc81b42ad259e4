#include "crdt/chat/mailbox.h"

#include <algorithm>

#include "crdt/chat/jid.h"
#include "crdt/chat/json.h"

namespace kindred::chat {
namespace {

std::optional<WallTime> time_in(const Entry& entry, std::string_view field) {
  const auto micros = entry.integer(field);
  if (!micros) return std::nullopt;
  return std::min(WallTime(Duration(*micros)), kLastTime);
}

Value value_of(WallTime time) { return Value::of(time.time_since_epoch().count()); }

bool is_waiting(const Entry& entry, WallTime now) {
  return entry.exists() && time_in(entry, "expires").value_or(WallTime::max()) > now;
}

Status check_id(std::string_view id) {
  if (id.empty()) return Error{ErrorCode::invalid, "a message's id cannot be empty"};
  return check_utf8("the message's id", id);
}

}  // namespace

const Format kMailboxFormat = {.kind = "offline", .mod = "offline", .id_member = "id"};

Status Mailbox::append(const OfflineMessage& message, std::size_t quota) {
  for (const Status& sound :
       {check_id(message.id), check_jid(message.from), check_utf8("the stanza", message.stanza)}) {
    if (!sound) return sound;
  }
  if (document_.entries.contains(message.id)) return Ok{};
  std::size_t count = 0;
  WallTime arrived = message.arrived;
  for (const auto& [id, entry] : document_.entries) {
    if (!is_waiting(entry, message.arrived)) continue;
    ++count;
    arrived = std::max(arrived, time_in(entry, "arrived").value_or(kNever) + Duration(1));
  }
  if (count >= quota) {
    return Error{ErrorCode::too_large, "the mailbox is full at " + std::to_string(quota) + " messages"};
  }
  Entry& entry = document_.add(message.id, kDawn);
  entry.set("from", Value::of(message.from), kDawn);
  entry.set("stanza", Value::of(message.stanza), kDawn);
  entry.set("arrived", value_of(arrived), kDawn);
  if (message.expires) entry.set("expires", value_of(*message.expires), kDawn);
  return Ok{};
}

Status Mailbox::acknowledge(std::string_view id, WallTime now) {
  if (Status sound = check_id(id); !sound) return sound;
  document_.remove(id, document_.tick(now));
  return Ok{};
}

void Mailbox::remove_expired(WallTime now) {
  for (auto& [id, entry] : document_.entries) {
    if (entry.exists() && !is_waiting(entry, now)) document_.remove(id, document_.tick(now));
  }
}

std::vector<OfflineMessage> Mailbox::waiting(WallTime now) const {
  std::vector<OfflineMessage> messages;
  for (const auto& [id, entry] : document_.entries) {
    if (!is_waiting(entry, now)) continue;
    messages.push_back({.id = id,
                        .from = std::string(entry.text("from")),
                        .stanza = std::string(entry.text("stanza")),
                        .arrived = time_in(entry, "arrived").value_or(kNever),
                        .expires = time_in(entry, "expires")});
  }
  std::ranges::stable_sort(messages, {}, &OfflineMessage::arrived);
  return messages;
}

}  // namespace kindred::chat
