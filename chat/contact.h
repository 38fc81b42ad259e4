#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json_text.h"
#include "chat/contact_groups.h"
#include "chat/subscription.h"

// One entry of a roster, as its readers see it, and the player's changes to it.
namespace kindred::chat {

// Strangers choose an invitation's size, and a roster full of them must still fit in one document.
inline constexpr std::size_t kLongestAskStanza = std::size_t{32} << 10;

struct Contact {
  std::string jid;
  std::string nick;
  std::string group{kDefaultGroup};  // The first of its groups.
  std::string note;
  std::optional<std::int64_t> priority;
  Subscription subscription;
  std::string ask_message;  // What the contact wrote with its invitation.
  std::string created_at;   // As 2023-11-14 22:15:00, in UTC. Empty if it is not known.
  GroupSet other_groups;
  bool approved = false;   // An invitation from it will be granted at once (RFC 6121, section 3.4).
  std::string ask_stanza;  // The whole stanza of its invitation, while that waits.
  bool listed = false;     // Only in the state none/in: the player made the contact, so it is not hidden.

  // Empty if it is in no group.
  [[nodiscard]] GroupSet groups() const { return ContactGroups{group, other_groups}.all(); }

  // An invitation and nothing else, which a server leaves out of the roster that it sends.
  [[nodiscard]] bool hidden() const { return subscription.hidden() && !listed; }

  bool operator==(const Contact&) const = default;
};

// What is left empty stays as it is. A group named "" or kDefaultGroup is no group.
struct ContactEdit {
  std::optional<std::string> nick;
  std::optional<std::string> group;  // Short for `groups` with one name.
  std::optional<std::string> note;
  std::optional<std::int64_t> priority;
  std::optional<std::vector<std::string>> groups;  // Replaces the groups that the contact is seen to have.
  std::vector<std::string> add_groups;
  std::vector<std::string> remove_groups;
  std::optional<bool> approved;  // No effect while the contact's subscription is granted.

  bool operator==(const ContactEdit&) const = default;
};

// Fills a new Contact in place, because a login does this for every entry.
void read_contact(std::string_view jid, const Entry& entry, Contact& contact);

// Writes the contact as a JSON object: its item in `val`, with `groups` in place of the fields that store them.
// `approved`, `ask_stanza` and `hidden` appear only if they are set.
void show_contact(std::string_view jid, const Entry& entry, JsonWriter& out);

// Fails unless a roster can hold the contact, or what the edit would write to `current`, which may be null.
Status check_contact(const Contact& contact);
Status check_edit(const ContactEdit& changes, const Entry* current);
Status check_invitation(std::string_view message, std::string_view stanza);

// Each stamps only what it alters.
void apply_edit(Entry& contact, const ContactEdit& changes, WallTime time);
void set_approved(Entry& contact, bool approved, WallTime time);
void set_invitation(Entry& contact, std::string_view message, std::string_view stanza, WallTime time);

// Records that the player made the contact, unless its fields show that already.
void mark_listed(Entry& contact, WallTime time);

// Gives a new entry everything that the contact has.
void write_contact(Entry& entry, const Contact& contact, WallTime time);

}  // namespace kindred::chat
