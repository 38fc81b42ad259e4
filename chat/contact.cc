#include "chat/contact.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/text.h"
#include "chat/jid.h"
#include "chat/roster_format.h"

namespace kindred::chat {
namespace {

constexpr std::string_view kApproved = "approved";
constexpr std::string_view kAskStanza = "ask_stanza";
constexpr std::string_view kListed = "listed";

// An invitation writes none of these. So they also tell who made a contact if its writer did not know kListed.
bool shows_player_made_it(const NamedField& named) {
  constexpr std::array<std::string_view, 5> kPlayersFields = {kListed, "nick", "note", kApproved, kOutbound};
  return is_group_field(named.name) || std::ranges::find(kPlayersFields, named.name) != kPlayersFields.end();
}

bool is_listed(const Entry& contact) { return std::ranges::any_of(contact.fields.all, shows_player_made_it); }

// A program that knows neither approvals nor stanzas leaves them behind when it changes the inbound subscription.
bool is_older_than_inbound(const Field& field, const Entry& contact) {
  const Field* inbound = contact.fields.find(kInbound);
  return inbound != nullptr && field.written < inbound->written;
}

bool is_approved(const Entry& contact, Wish inbound) {
  const Field* approval = contact.fields.find(kApproved);
  return approval != nullptr && approval->value.is_true() && inbound != Wish::granted &&
         !is_older_than_inbound(*approval, contact);
}

std::string_view waiting_stanza(const Entry& contact, Wish inbound) {
  const Field* stanza = inbound == Wish::pending ? contact.fields.find(kAskStanza) : nullptr;
  if (stanza == nullptr || is_older_than_inbound(*stanza, contact)) return {};
  return stanza->value.text;
}

GroupSet groups_after(const ContactEdit& changes, GroupSet groups) {
  if (changes.group || changes.groups) groups.clear();
  if (changes.group) groups.insert(*changes.group);
  if (changes.groups) groups.insert(changes.groups->begin(), changes.groups->end());
  groups.insert(changes.add_groups.begin(), changes.add_groups.end());
  for (const std::string& group : changes.remove_groups) groups.erase(group);
  std::erase_if(groups, [](const std::string& group) { return !names_a_group(group); });
  return groups;
}

Status check_groups(const GroupSet& next, const GroupSet& held) {
  // A merge may have passed the limit, and the contact must still be able to leave a group.
  if (next.size() > std::max(kMaxGroups, held.size())) {
    return Error{ErrorCode::too_large, "a contact can be in at most " + std::to_string(kMaxGroups) + " groups"};
  }
  for (const std::string& group : next) {
    if (group.size() > kLongestGroupName && !held.contains(group)) {
      return Error{ErrorCode::too_large,
                   "a group's name can have at most " + std::to_string(kLongestGroupName) + " bytes"};
    }
    if (Status sound = check_utf8("the group", group); !sound) return sound;
  }
  return Ok{};
}

void show_field(std::string_view name, const Value& value, JsonWriter& out) {
  value.is_string ? out.name(name).string(value.text) : out.name(name).raw(value.text);
}

// Whether show_contact() writes the member from more than its field.
bool is_derived_member(std::string_view name) {
  return is_group_field(name) || kRosterFormat.default_of(name) != nullptr || name == kApproved || name == kAskStanza ||
         name == kListed || name == "groups" || name == "hidden";
}

}  // namespace

void read_contact(std::string_view jid, const Entry& entry, Contact& contact) {
  contact.jid.append(jid);
  contact.subscription = subscription_of(entry);
  bool has_groups = false;
  for (const auto& [name, field] : entry.fields.all) {
    const std::string& text = field.value.text;
    if (same_name(name, "nick")) contact.nick = text;
    if (same_name(name, "note")) contact.note = text;
    if (same_name(name, "priority")) contact.priority = parse_integer<std::int64_t>(text);
    if (same_name(name, "askm")) contact.ask_message = text;
    if (same_name(name, "created_at")) contact.created_at = text;
    if (same_name(name, kApproved)) contact.approved = is_approved(entry, contact.subscription.inbound);
    if (same_name(name, kAskStanza)) contact.ask_stanza = waiting_stanza(entry, contact.subscription.inbound);
    has_groups = has_groups || is_group_field(name);
  }
  if (has_groups) {
    ContactGroups groups = groups_of(entry);
    contact.group = std::move(groups.first);
    contact.other_groups = std::move(groups.others);
  }
  contact.listed = contact.subscription.hidden() && is_listed(entry);
}

void show_contact(std::string_view jid, const Entry& entry, JsonWriter& out) {
  const Subscription state = subscription_of(entry);
  const ContactGroups groups = groups_of(entry);
  const auto show_or_empty = [&](std::string_view name) {
    const Value* value = entry.find(name);
    value != nullptr ? show_field(name, *value, out) : void(out.name(name).string(""));
  };
  out.begin_object().name("jid").string(jid).name("sub").string(state.sub()).name("ask").string(state.ask());
  show_or_empty("nick");
  out.name("group").string(groups.first).name("groups").begin_array();
  for (const std::string& group : groups.all()) out.string(group);
  out.end_array();
  show_or_empty("askm");
  if (!entry.text("note").empty()) show_or_empty("note");
  if (is_approved(entry, state.inbound)) out.name(kApproved).raw("true");
  if (const auto stanza = waiting_stanza(entry, state.inbound); !stanza.empty()) out.name(kAskStanza).string(stanza);
  if (state.hidden() && !is_listed(entry)) out.name("hidden").raw("true");

  std::vector<const NamedField*> others;
  for (const NamedField& named : entry.fields.all) {
    if (!is_derived_member(named.name)) others.push_back(&named);
  }
  std::ranges::sort(others, {}, &NamedField::name);
  for (const NamedField* named : others) show_field(named->name, named->field.value, out);
  out.end_object();
}

Status check_contact(const Contact& contact) {
  for (const Status& sound : {check_bare_jid(contact.jid), check_invitation(contact.ask_message, contact.ask_stanza),
                              check_utf8("the date", contact.created_at), check_groups(contact.groups(), {}),
                              check_edit({.nick = contact.nick, .note = contact.note}, nullptr)}) {
    if (!sound) return sound;
  }
  return Ok{};
}

Status check_edit(const ContactEdit& changes, const Entry* current) {
  if (Status nick = check_utf8("the nick", changes.nick.value_or("")); !nick) return nick;
  if (Status note = check_utf8("the note", changes.note.value_or("")); !note) return note;
  const GroupSet held = current != nullptr ? groups_of(*current).all() : GroupSet();
  return check_groups(groups_after(changes, held), held);
}

Status check_invitation(std::string_view message, std::string_view stanza) {
  if (stanza.size() > kLongestAskStanza) {
    return Error{ErrorCode::too_large, "the invitation's stanza has " + std::to_string(stanza.size()) +
                                           " bytes, and the limit is " + std::to_string(kLongestAskStanza)};
  }
  if (Status sound = check_utf8("the ask message", message); !sound) return sound;
  return check_utf8("the invitation's stanza", stanza);
}

void apply_edit(Entry& contact, const ContactEdit& changes, WallTime time) {
  if (changes.nick) set_text(contact, "nick", *changes.nick, time);
  if (changes.note) set_text(contact, "note", *changes.note, time);
  if (changes.priority && changes.priority != contact.integer("priority")) {
    contact.set("priority", Value::of(*changes.priority), time);
  }
  if (changes.approved) set_approved(contact, *changes.approved, time);
  set_groups(contact, groups_after(changes, groups_of(contact).all()), time);
}

void set_approved(Entry& contact, bool approved, WallTime time) {
  const Wish inbound = subscription_of(contact).inbound;
  if (approved != is_approved(contact, inbound) && inbound != Wish::granted) {
    contact.set(kApproved, Value::flag(approved), time);
  }
}

void set_invitation(Entry& contact, std::string_view message, std::string_view stanza, WallTime time) {
  set_text(contact, "askm", message, time);
  if (!stanza.empty() || !contact.text(kAskStanza).empty()) contact.set(kAskStanza, Value::of(stanza), time);
}

void mark_listed(Entry& contact, WallTime time) {
  if (!is_listed(contact)) contact.set(kListed, Value::flag(true), time);
}

void write_contact(Entry& entry, const Contact& contact, WallTime time) {
  set_subscription(entry, contact.subscription, time);
  set_invitation(entry, contact.ask_message, contact.ask_stanza, time);
  set_text(entry, "created_at", contact.created_at, time);
  set_text(entry, "group", contact.group, time);
  apply_edit(entry,
             {.nick = contact.nick,
              .note = contact.note,
              .priority = contact.priority,
              .add_groups = {contact.other_groups.begin(), contact.other_groups.end()},
              .approved = contact.approved},
             time);
  if (contact.listed || contact.subscription == Subscription{}) mark_listed(entry, time);
}

}  // namespace kindred::chat
