#include "chat/roster.h"

#include "base/ascii.h"
#include "base/json_text.h"
#include "base/text.h"
#include "chat/jid.h"

namespace kindred::chat {
namespace {

// Adds and edits are stamped in whole milliseconds, which compress better. Removals keep their microseconds, so that
// one wins over an unseen add from the same millisecond.
WallTime coarse(WallTime now) { return std::chrono::floor<std::chrono::milliseconds>(now); }

// In one pass, and touching only what is not a default, because a login does this for every contact.
void fill(Contact& contact, std::string_view jid, const Entry& entry) {
  contact.jid.append(jid);
  contact.subscription = subscription_of(entry);
  for (const auto& [name, field] : entry.fields.all) {
    if (field.add_seen <= entry.removed) continue;
    const std::string& text = field.value.text;
    if (same_name(name, "nick")) contact.nick = text;
    if (same_name(name, "group")) contact.group = text;
    if (same_name(name, "note")) contact.note = text;
    if (same_name(name, "priority")) contact.priority = parse_integer<std::int64_t>(text);
    if (same_name(name, "askm")) contact.ask_message = text;
    if (same_name(name, "created_at")) contact.created_at = text;
  }
}

ContactEdit edit_for(const Contact& contact) { return {contact.nick, contact.group, contact.note, contact.priority}; }

Status check_edit(const ContactEdit& changes) {
  if (Status nick = check_utf8("the nick", changes.nick.value_or("")); !nick) return nick;
  if (Status group = check_utf8("the group", changes.group.value_or("")); !group) return group;
  return check_utf8("the note", changes.note.value_or(""));
}

void apply_edit(Entry& contact, const ContactEdit& changes, WallTime time) {
  if (changes.nick) set_text(contact, "nick", *changes.nick, time);
  if (changes.group) set_text(contact, "group", *changes.group, time);
  if (changes.note) set_text(contact, "note", *changes.note, time);
  if (changes.priority && changes.priority != contact.integer("priority")) {
    contact.set("priority", Value::of(*changes.priority), time);
  }
}

}  // namespace

std::vector<Contact> Roster::contacts() const {
  std::vector<Contact> all;
  all.reserve(document_.entries.size());
  for (const auto& [jid, entry] : document_.entries) {
    if (entry.exists()) fill(all.emplace_back(), jid, entry);
  }
  return all;
}

std::optional<Contact> Roster::find(std::string_view jid) const {
  const Entry* entry = document_.find(jid);
  if (entry == nullptr) return std::nullopt;
  Contact contact;
  fill(contact, jid, *entry);
  return contact;
}

Status Roster::add(std::string_view jid, const ContactEdit& changes, WallTime now) {
  if (document_.find(jid) != nullptr) return edit(jid, changes, now);
  if (Status sound = check_edit(changes); !sound) return sound;
  if (Status room = check_room_for(jid); !room) return room;
  const WallTime time = document_.tick(coarse(now));
  apply_edit(record_add(jid, time), changes, time);
  return Ok{};
}

Status Roster::edit(std::string_view jid, const ContactEdit& changes, WallTime now) {
  if (Status sound = check_edit(changes); !sound) return sound;
  Entry* contact = document_.find(jid);
  if (contact == nullptr) return Error{ErrorCode::not_found, quote(jid) + " is not on the roster; add it first"};
  apply_edit(*contact, changes, document_.tick(coarse(now)));
  return Ok{};
}

Result<Transition> Roster::remove(std::string_view jid, WallTime now) {
  // What an older writer let in must be removable, however it is spelled.
  if (Status sound = check_bare_jid(jid); !sound && document_.find(jid) == nullptr) return sound.error();
  const Transition transition{.before = state_of(jid)};
  document_.remove(jid, document_.tick(now));
  return transition;
}

Result<Transition> Roster::apply(std::string_view jid, Direction direction, Stanza stanza, WallTime now,
                                 std::string_view message) {
  if (Status sound = check_bare_jid(jid); !sound) return sound.error();
  if (Status sound = check_utf8("the message", message); !sound) return sound.error();
  const Subscription before = state_of(jid);
  const Subscription after = before.after(direction, stanza, rules_.as_ejabberd);
  if (after == before) return Transition{before, after};
  if (before.hidden() && after == Subscription{}) return remove(jid, now);
  if (Status room = check_room_for(jid); !room) return room.error();

  // An invitation is an add even if the contact is there, so that it outlives an earlier removal that went unseen.
  const WallTime time = document_.tick(coarse(now));
  Entry& contact = stanza == Stanza::subscribe ? record_add(jid, time) : *document_.find(jid);
  set_subscription(contact, after, time);
  if (after.inbound != before.inbound) set_text(contact, "askm", after.inbound == Wish::pending ? message : "", time);
  return Transition{before, after};
}

Result<Transition> Roster::befriend(std::string_view jid, WallTime now) {
  const Transition transition{state_of(jid), kFriends};
  if (transition.before == kFriends) return transition;
  if (Status room = check_room_for(jid); !room) return room.error();
  const WallTime time = document_.tick(coarse(now));
  Entry& contact = document_.find(jid) != nullptr ? *document_.find(jid) : record_add(jid, time);
  set_subscription(contact, kFriends, time);
  set_text(contact, "askm", "", time);
  return transition;
}

Result<bool> Roster::import(const Contact& contact) {
  if (Status sound = check_contact(contact); !sound) return sound.error();
  const bool may_be_forgotten =
      document_.forgotten != kNever && contact.created_at <= calendar_text(document_.forgotten);
  if (document_.entries.contains(contact.jid) || may_be_forgotten) return false;
  Entry& entry = document_.add(contact.jid, kDawn);
  apply_edit(entry, edit_for(contact), kDawn);
  set_subscription(entry, contact.subscription, kDawn);
  set_text(entry, "askm", contact.ask_message, kDawn);
  set_text(entry, "created_at", contact.created_at, kDawn);
  return true;
}

Subscription Roster::state_of(std::string_view jid) const {
  const Entry* contact = document_.find(jid);
  return contact != nullptr ? subscription_of(*contact) : Subscription{};
}

Status Roster::check_room_for(std::string_view jid) const {
  if (document_.find(jid) != nullptr) return Ok{};
  if (document_.count() < rules_.max_contacts) return check_bare_jid(jid);
  return Error{ErrorCode::too_large,
               "the roster is full at " + std::to_string(rules_.max_contacts) + " contacts; remove one first"};
}

// Every add stamps `created_at`, so that a contact which only this add keeps alive still has one.
Entry& Roster::record_add(std::string_view jid, WallTime time) {
  Entry& contact = document_.add(jid, time);
  const Value* created_at = contact.find("created_at");
  contact.set("created_at", created_at != nullptr ? *created_at : Value::of(calendar_text(time)), time);
  return contact;
}

Status check_contact(const Contact& contact) {
  if (Status jid = check_bare_jid(contact.jid); !jid) return jid;
  if (Status message = check_utf8("the ask message", contact.ask_message); !message) return message;
  if (Status date = check_utf8("the date", contact.created_at); !date) return date;
  return check_edit(edit_for(contact));
}

}  // namespace kindred::chat
