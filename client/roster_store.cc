#include "client/roster_store.h"

#include "base/text.h"
#include "chat/jid.h"
#include "client/typed_update.h"

namespace kindred::client {

using chat::Direction;
using chat::Roster;
using chat::Stanza;
using chat::Transition;

RosterStore::RosterStore(KeyValue& cluster, BucketId bucket, chat::RosterRules rules, StoreOptions options)
    : documents_(cluster, std::move(bucket), chat::kRosterFormat, std::move(options)), rules_(rules) {}

Result<Roster> RosterStore::load(const std::string& player, Deadline deadline) {
  return viewed_as<Roster>(documents_.load(player, deadline), rules_);
}

Result<Transition> RosterStore::apply(const std::string& player, std::string_view jid, Direction direction,
                                      Stanza stanza, std::string_view message, Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime now) { return roster.apply(jid, direction, stanza, now, message); };
  const IfUnread if_unread = stanza == Stanza::subscribe ? IfUnread::send_alone : IfUnread::fail;
  return update_as<Roster>(documents_, player, if_unread, deadline, change, rules_);
}

Result<Transition> RosterStore::invite(const std::string& player, std::string_view jid, std::string_view message,
                                       Deadline deadline) {
  return apply(player, jid, Direction::received, Stanza::subscribe, message, deadline);
}

Result<Transition> RosterStore::accept(const std::string& player, std::string_view jid, Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime now) -> Result<Transition> {
    auto transition = roster.apply(jid, Direction::sent, Stanza::subscribed, now);
    if (!transition || transition->after.inbound == chat::Wish::granted) return transition;
    return Error{ErrorCode::not_found, quote(player) + " has no invitation from " + quote(jid)};
  };
  return update_as<Roster>(documents_, player, IfUnread::fail, deadline, change, rules_);
}

Result<Transition> RosterStore::remove(const std::string& player, std::string_view jid, Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime now) { return roster.remove(jid, now); };
  return update_as<Roster>(documents_, player, IfUnread::send_alone, deadline, change, rules_);
}

Status RosterStore::add(const std::string& player, std::string_view jid, const chat::ContactEdit& changes,
                        Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime now) { return roster.add(jid, changes, now); };
  return update_as<Roster>(documents_, player, IfUnread::send_alone, deadline, change, rules_);
}

Status RosterStore::edit(const std::string& player, std::string_view jid, const chat::ContactEdit& changes,
                         Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime now) { return roster.edit(jid, changes, now); };
  return update_as<Roster>(documents_, player, IfUnread::fail, deadline, change, rules_);
}

Status RosterStore::befriend(const Player& one, const Player& other, Deadline deadline) {
  if (one.key == other.key) return Error{ErrorCode::invalid, quote(one.key) + " cannot befriend itself"};
  if (Status sound = chat::check_bare_jid(one.jid); !sound) return sound;
  const Instant due = documents_.cluster().resolve(deadline);
  // A refusal that no repeat would get past must come before the first write, or half a friendship would stay.
  if (auto second = load(other.key, halfway_to(due))) {
    if (const auto trial = second->befriend(one.jid, documents_.now(halfway_to(due)).latest); !trial)
      return trial.error();
  } else if (!is_transient(second.error())) {
    return second.error();
  }
  for (const auto& side : {Player{one.key, other.jid}, Player{other.key, one.jid}}) {
    const auto change = [&](Roster& roster, WallTime now) { return roster.befriend(side.jid, now); };
    const auto done = update_as<Roster>(documents_, side.key, IfUnread::send_alone, due, change, rules_);
    if (!done) return done.error();
  }
  return Ok{};
}

Status RosterStore::unfriend(const Player& one, const Player& other, Deadline deadline) {
  const Instant due = documents_.cluster().resolve(deadline);
  if (const auto first = remove(one.key, other.jid, due); !first) return first.error();
  if (const auto second = remove(other.key, one.jid, due); !second) return second.error();
  return Ok{};
}

Result<std::size_t> RosterStore::import(const std::string& player, std::span<const chat::Contact> contacts,
                                        Deadline deadline) {
  const auto change = [&](Roster& roster, WallTime /*now*/) -> Result<std::size_t> {
    std::size_t added = 0;
    for (const chat::Contact& contact : contacts) {
      const auto is_new = roster.import(contact);
      if (!is_new) return is_new.error();
      added += *is_new ? 1 : 0;
    }
    return added;
  };
  return update_as<Roster>(documents_, player, IfUnread::fail, deadline, change, rules_);
}

}  // namespace kindred::client
