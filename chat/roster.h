#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chat/calendar.h"
#include "chat/roster_format.h"

namespace kindred::chat {

struct Contact {
  std::string jid;
  std::string nick;
  std::string group{kDefaultGroup};
  std::string note;
  std::optional<std::int64_t> priority;
  Subscription subscription;
  std::string ask_message;  // What the contact wrote with its invitation.
  std::string created_at;   // As 2023-11-14 22:15:00, in UTC. Empty if it is not known.

  bool operator==(const Contact&) const = default;
};

// What is left empty stays as it is.
struct ContactEdit {
  std::optional<std::string> nick;
  std::optional<std::string> group;
  std::optional<std::string> note;
  std::optional<std::int64_t> priority;
};

struct RosterRules {
  std::size_t max_contacts = 300;  // Refuses one more contact. A merge or an import may exceed it.
  bool as_ejabberd = false;        // See Subscription::after().
};

// What a change did, from which a chat server works out which stanzas to pass on or answer.
struct Transition {
  Subscription before;
  Subscription after;

  bool operator==(const Transition&) const = default;
};

// A player's friends list. Every change can be repeated, and one that fails leaves the contacts as they were.
class Roster {
 public:
  explicit Roster(Document document = {}, RosterRules rules = {}) : document_(std::move(document)), rules_(rules) {
    apply_held_asks(document_);
  }

  // In order of JID, hidden ones included.
  [[nodiscard]] std::vector<Contact> contacts() const;
  [[nodiscard]] std::optional<Contact> find(std::string_view jid) const;

  // Creates the contact, with no subscription, unless it is there; then edits it.
  Status add(std::string_view jid, const ContactEdit& changes, WallTime now);

  // ErrorCode::not_found if the contact is not there. It loses to a removal that it races with.
  Status edit(std::string_view jid, const ContactEdit& changes, WallTime now);

  Result<Transition> remove(std::string_view jid, WallTime now);

  // Only `subscribe` creates a contact, and only a received one keeps its `message`.
  Result<Transition> apply(std::string_view jid, Direction direction, Stanza stanza, WallTime now,
                           std::string_view message = {});

  // Grants both directions, whatever the state was.
  Result<Transition> befriend(std::string_view jid, WallTime now);

  // Adds a contact from an older store, as of before every change made here. False, changing nothing, if the roster
  // has or may have had that contact.
  Result<bool> import(const Contact& contact);

  [[nodiscard]] const Document& document() const& { return document_; }
  [[nodiscard]] Document document() && { return std::move(document_); }

 private:
  [[nodiscard]] Subscription state_of(std::string_view jid) const;
  Status check_room_for(std::string_view jid) const;
  Entry& record_add(std::string_view jid, WallTime time);

  Document document_;
  RosterRules rules_;
};

// Fails unless a roster can hold the contact.
Status check_contact(const Contact& contact);

}  // namespace kindred::chat
