#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chat/calendar.h"
#include "chat/roster_format.h"

namespace kindred::chat {

struct RosterRules {
  std::size_t max_contacts = 300;  // Refuses one more contact. A merge or an import may exceed it.
  bool as_ejabberd = false;        // See Subscription::after().
  bool pre_approval = false;       // Sending `subscribed` before the invitation has come approves the contact.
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
  explicit Roster(Document document = {}, RosterRules rules = {});

  // In order of JID, hidden ones included.
  [[nodiscard]] std::vector<Contact> contacts() const;
  [[nodiscard]] std::optional<Contact> find(std::string_view jid) const;

  // The contacts as a JSON array. See show_contact().
  [[nodiscard]] std::string contacts_json() const { return entries_to_json(kRosterFormat, document_); }

  // The roster version of RFC 6121: a hash of the contacts, so it changes whenever they do, whoever changed or merged
  // them. A caller that has contacts_json() already can pass that to version_of().
  [[nodiscard]] std::string version() const { return version_of(contacts_json()); }
  [[nodiscard]] static std::string version_of(std::string_view contacts_json);

  // Creates the contact, with no subscription, unless it is there; then edits it. From then on it stays, whatever
  // invitations come and go.
  Status add(std::string_view jid, const ContactEdit& changes, WallTime now);

  // ErrorCode::not_found if the contact is not there. It loses to a removal that it races with.
  Status edit(std::string_view jid, const ContactEdit& changes, WallTime now);

  Result<Transition> remove(std::string_view jid, WallTime now);

  // Only `subscribe` and a pre-approval create a contact. A received `subscribe` keeps its `message` and `whole_stanza`
  // while it waits, and is granted at once if the contact is approved.
  Result<Transition> apply(std::string_view jid, Direction direction, Stanza stanza, WallTime now,
                           std::string_view message = {}, std::string_view whole_stanza = {});

  // Grants both directions, whatever the state was.
  Result<Transition> befriend(std::string_view jid, WallTime now);

  // Adds a contact from an older store, as of before every change made here. What it says of the contact replaces
  // what earlier imports said, but what it leaves empty stays. False if that changes nothing, and if the contact has
  // been added or removed here, or may have been.
  Result<bool> import(const Contact& contact);

  [[nodiscard]] const Document& document() const& { return document_; }
  [[nodiscard]] Document document() && { return std::move(document_); }

 private:
  [[nodiscard]] Subscription state_of(std::string_view jid) const;
  Status check_room_for(std::string_view jid) const;
  Result<Transition> end_invitation(std::string_view jid, Direction direction, WallTime now);
  Entry& record_add(std::string_view jid, WallTime time);

  Document document_;
  RosterRules rules_;
};

}  // namespace kindred::chat
