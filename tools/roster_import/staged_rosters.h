#pragma once

#include "chat/contact.h"
#include "tools/roster_import/sqlite.h"

namespace kindred {

struct PlayerContacts {
  std::string player;
  std::vector<chat::Contact> contacts;  // In order of JID.
  std::set<std::string> disputed;       // JIDs whose rows disagree on the subscription or the nick.
};

// Holds contacts and their groups on disk until all have been read, and then gives them back by player. So a source may
// have any size and any order, and one that fails part-way has stored nothing. Names are matched as bytes, which a
// database's own join and order would not do.
class StagedRosters {
 public:
  static Result<StagedRosters> create();

  // A contact that is added again gains that row's group. The rest is taken from the row that was created last.
  Status add_contact(std::string_view player, const chat::Contact& contact);

  // It has no effect unless the contact is added too.
  Status add_group(std::string_view player, std::string_view jid, std::string_view group);

  // Of distinct contacts.
  Result<std::uint64_t> count();

  Status for_each_player(const std::function<Status(PlayerContacts)>& visit);

 private:
  explicit StagedRosters(std::unique_ptr<Sqlite> scratch) : scratch_(std::move(scratch)) {}

  std::unique_ptr<Sqlite> scratch_;
};

}  // namespace kindred
