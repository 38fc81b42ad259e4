#include "chat/mailbox.h"

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "chat/fingerprint.h"
#include "chat/jid.h"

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

// The id that tells this message from others that were given the same one.
std::string distinct_id(std::string_view id, std::string_view from, std::string_view stanza) {
  return std::string(id) + kFingerprintMark + fingerprint(from, stanza);
}

std::string distinct_id(std::string_view id, const Entry& entry) {
  return distinct_id(id, entry.text("from"), entry.text("stanza"));
}

bool has_distinct_ids(const Document& document, const std::string& id) {
  const std::string prefix = id + kFingerprintMark;
  const auto next = document.entries.lower_bound(prefix);
  return next != document.entries.end() && next->first.starts_with(prefix);
}

// The waiting messages of `ours` that a merge with `theirs` could mix with another, or remove in its place.
std::vector<std::string> contested_ids(const Document& ours, const Document& theirs) {
  std::vector<std::string> ids;
  for (const auto& [id, entry] : ours.entries) {
    const auto rival = theirs.entries.find(id);
    if (!entry.exists() || rival == theirs.entries.end()) continue;
    const Entry& other = rival->second;
    if (other.exists() ? entry.text("from") != other.text("from") || entry.text("stanza") != other.text("stanza")
                       : has_distinct_ids(theirs, id)) {
      ids.push_back(id);
    }
  }
  return ids;
}

void move_to_distinct_ids(Document& document, const std::vector<std::string>& ids) {
  for (const std::string& id : ids) {
    Entry message = *document.find(id);
    document.remove(id, message.added);
    Entry& moved = document.entries[distinct_id(id, message)];
    moved.merge(std::move(message));
    moved.tidy();
  }
}

// Both messages move, so that an acknowledgement of the shared id takes neither in place of the other.
bool keep_messages_apart(Document& one, Document& other) {
  const std::vector<std::string> in_other = contested_ids(other, one);
  move_to_distinct_ids(one, contested_ids(one, other));
  move_to_distinct_ids(other, in_other);
  return true;
}

}  // namespace

const Format kMailboxFormat = {
    .kind = "offline", .mod = "offline", .id_member = "id", .keep_apart = keep_messages_apart};

Result<bool> Mailbox::has_taken(const OfflineMessage& message) const {
  if (document_.entries.contains(distinct_id(message.id, message.from, message.stanza))) return true;
  const Entry* waiting = document_.find(message.id);
  if (waiting != nullptr && waiting->text("from") == message.from && waiting->text("stanza") == message.stanza) {
    return true;
  }
  if (waiting == nullptr && !document_.entries.contains(message.id)) return false;
  // An acknowledgement that did not see the message cannot say which it was.
  if (waiting == nullptr && !has_distinct_ids(document_, message.id)) return true;
  return Error{ErrorCode::conflict,
               "another message has had the id " + quote(message.id) + "; give each message an id of its own"};
}

Status Mailbox::append(const OfflineMessage& message, std::size_t quota) {
  for (const Status& sound :
       {check_id(message.id), check_jid(message.from), check_utf8("the stanza", message.stanza)}) {
    if (!sound) return sound;
  }
  const Result<bool> taken = has_taken(message);
  if (!taken) return taken.error();
  if (*taken) return Ok{};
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
  remove(std::string(id), document_.tick(now));
  return Ok{};
}

void Mailbox::remove_expired(WallTime now) {
  for (auto& [id, entry] : document_.entries) {
    if (entry.exists() && !is_waiting(entry, now)) remove(id, document_.tick(now));
  }
}

// The second removal records which message it was, so that another with that id is not taken for a repeat.
void Mailbox::remove(const std::string& id, WallTime time) {
  if (const Entry* message = document_.find(id)) document_.remove(distinct_id(id, *message), time);
  document_.remove(id, time);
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
