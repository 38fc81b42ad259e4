#include "chat/roster.h"

#include <xxhash.h>

#include "base/text.h"
#include "chat/jid.h"

namespace kindred::chat {
namespace {

// Adds and edits are stamped in whole milliseconds, which compress better. Removals keep their microseconds, so that
// one wins over an unseen add from the same millisecond.
WallTime coarse(WallTime now) { return std::chrono::floor<std::chrono::milliseconds>(now); }

// Each import stamps its fields just after the last one's, and so still long before any player's change.
bool import_again(Entry& held, Contact contact, Document& roster) {
  constexpr WallTime kEndOfImports = kDawn + std::chrono::hours(1);
  WallTime time = kDawn;
  for (const NamedField& named : held.fields.all) {
    if (named.field.written < kEndOfImports) time = std::max(time, named.field.written);
  }
  time += Duration(1);

  Contact known;
  read_contact(contact.jid, held, known);
  for (const auto text :
       {&Contact::nick, &Contact::note, &Contact::ask_message, &Contact::ask_stanza, &Contact::created_at}) {
    if ((contact.*text).empty()) contact.*text = known.*text;
  }
  Entry changed = held;
  set_subscription(changed, contact.subscription, time);
  set_invitation(changed, contact.ask_message, contact.ask_stanza, time);
  set_text(changed, "created_at", contact.created_at, time);
  ContactEdit edit{.nick = contact.nick,
                   .note = contact.note,
                   .priority = contact.priority,
                   .approved = contact.approved || known.approved};
  if (const GroupSet groups = contact.groups(); !groups.empty()) edit.groups.emplace(groups.begin(), groups.end());
  apply_edit(changed, edit, time);
  if (contact.listed || contact.subscription == Subscription{}) mark_listed(changed, time);

  Contact now_known;
  read_contact(contact.jid, changed, now_known);
  if (now_known == known) return false;
  held = std::move(changed);
  roster.latest = std::max(roster.latest, time);
  return true;
}

}  // namespace

Roster::Roster(Document document, RosterRules rules) : document_(std::move(document)), rules_(rules) {
  apply_held_asks(document_);
  for (auto& [jid, entry] : document_.entries) drop_old_departures(entry);
}

std::vector<Contact> Roster::contacts() const {
  std::vector<Contact> all;
  all.reserve(document_.entries.size());
  for (const auto& [jid, entry] : document_.entries) {
    if (entry.exists()) read_contact(jid, entry, all.emplace_back());
  }
  return all;
}

std::optional<Contact> Roster::find(std::string_view jid) const {
  const Entry* entry = document_.find(jid);
  if (entry == nullptr) return std::nullopt;
  Contact contact;
  read_contact(jid, *entry, contact);
  return contact;
}

std::string Roster::version_of(std::string_view contacts_json) {
  return std::to_string(XXH3_64bits(contacts_json.data(), contacts_json.size()));
}

Status Roster::add(std::string_view jid, const ContactEdit& changes, WallTime now) {
  if (Status sound = check_edit(changes, document_.find(jid)); !sound) return sound;
  if (Status room = check_room_for(jid); !room) return room;
  // Over a mere invitation it is an add too, so that it outlives a withdrawal that it races with.
  const std::optional<Contact> held = find(jid);
  const WallTime time = document_.tick(coarse(now));
  Entry& contact = held && !held->hidden() ? *document_.find(jid) : record_add(jid, time);
  apply_edit(contact, changes, time);
  mark_listed(contact, time);
  return Ok{};
}

Status Roster::edit(std::string_view jid, const ContactEdit& changes, WallTime now) {
  Entry* contact = document_.find(jid);
  if (Status sound = check_edit(changes, contact); !sound) return sound;
  if (contact == nullptr) return Error{ErrorCode::not_found, quote(jid) + " is not on the roster; add it first"};
  const WallTime time = document_.tick(coarse(now));
  apply_edit(*contact, changes, time);
  if (subscription_of(*contact).hidden()) mark_listed(*contact, time);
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
                                 std::string_view message, std::string_view whole_stanza) {
  if (Status sound = check_bare_jid(jid); !sound) return sound.error();
  if (Status sound = check_invitation(message, whole_stanza); !sound) return sound.error();
  const std::optional<Contact> held = find(jid);
  const bool sent = direction == Direction::sent;
  const bool approved = held && held->approved;
  const Subscription before = state_of(jid);
  Subscription after = before.after(direction, stanza, rules_.as_ejabberd);
  if (approved && !sent && stanza == Stanza::subscribe) after.inbound = Wish::granted;

  if (after == before) {
    Status done = Ok{};
    if (sent && stanza == Stanza::subscribed && rules_.pre_approval && before.inbound == Wish::none) {
      done = add(jid, {.approved = true}, now);
    } else if (sent && stanza == Stanza::unsubscribed && approved) {
      done = edit(jid, {.approved = false}, now);
    }
    if (!done) return done.error();
    return Transition{before, after};
  }
  if (held && held->hidden() && after == Subscription{}) return end_invitation(jid, direction, now);
  if (Status room = check_room_for(jid); !room) return room.error();

  // An invitation is an add even if the contact is there, so that it outlives an earlier removal that went unseen.
  const WallTime time = document_.tick(coarse(now));
  Entry& contact = stanza == Stanza::subscribe ? record_add(jid, time) : *document_.find(jid);
  if (after.inbound != before.inbound) {
    const bool waits = after.inbound == Wish::pending;
    set_approved(contact, false, time);
    set_invitation(contact, waits ? message : "", waits ? whole_stanza : "", time);
  }
  set_subscription(contact, after, time);
  if (held && after.outbound == Wish::none && after.inbound != Wish::granted) mark_listed(contact, time);
  return Transition{before, after};
}

// A withdrawal removes only the add that it saw. Timed now, it would also take a contact that the player has just made.
Result<Transition> Roster::end_invitation(std::string_view jid, Direction direction, WallTime now) {
  if (direction == Direction::sent) return remove(jid, now);
  const Transition transition{.before = state_of(jid)};
  std::ignore = document_.tick(now);
  document_.remove(jid, document_.find(jid)->added);
  return transition;
}

Result<Transition> Roster::befriend(std::string_view jid, WallTime now) {
  const Transition transition{state_of(jid), kFriends};
  if (transition.before == kFriends) return transition;
  if (Status room = check_room_for(jid); !room) return room.error();
  const WallTime time = document_.tick(coarse(now));
  Entry& contact = document_.find(jid) != nullptr ? *document_.find(jid) : record_add(jid, time);
  set_approved(contact, false, time);
  set_invitation(contact, "", "", time);
  set_subscription(contact, kFriends, time);
  return transition;
}

Result<bool> Roster::import(const Contact& contact) {
  if (Status sound = check_contact(contact); !sound) return sound.error();
  if (Entry* held = document_.find(contact.jid); held != nullptr && held->added == kDawn) {
    return import_again(*held, contact, document_);
  }
  const bool may_be_forgotten =
      document_.forgotten != kNever && contact.created_at <= calendar_text(document_.forgotten);
  if (document_.entries.contains(contact.jid) || may_be_forgotten) return false;
  write_contact(document_.add(contact.jid, kDawn), contact, kDawn);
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

}  // namespace kindred::chat
