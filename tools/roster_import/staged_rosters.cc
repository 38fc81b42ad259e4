#include "tools/roster_import/staged_rosters.h"

#include <array>
#include <utility>

#include "base/ascii.h"
#include "chat/jid.h"

namespace kindred {
namespace {

// The columns of the scratch table. A row that has only a group has no `sub`.
enum Place : std::size_t {
  kPlayer,
  kJid,
  kGroup,
  kSub,
  kAsk,
  kCreated,
  kNick,
  kMessage,
  kNote,
  kPriority,
  kApproved,
  kPlaces
};

const std::string kCreateStaged =
    "CREATE TABLE staged (player, jid, grp, sub, ask, created, nick, message, note, priority, approved)";
const std::string kInsertStaged = "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

Status with_advice(Status status) {
  if (status) return status;
  return Error{ErrorCode::io, "cannot sort the contacts in a temporary file: " + status.error().message +
                                  "; set $TMPDIR to a folder with more room"};
}

chat::Contact staged_contact(const std::vector<std::string>& cells) {
  return {.jid = cells[kJid],
          .nick = cells[kNick],
          .note = cells[kNote],
          .priority = parse_integer<std::int64_t>(cells[kPriority]),
          .subscription = chat::Subscription::from_words(cells[kSub], cells[kAsk]).value_or(chat::Subscription()),
          .ask_message = cells[kMessage],
          .created_at = cells[kCreated],
          .approved = !cells[kApproved].empty()};
}

bool disagree(const chat::Contact& a, const chat::Contact& b) {
  return a.subscription != b.subscription || a.nick != b.nick;
}

void join_group(chat::Contact& contact, const std::string& group) {
  if (!chat::names_a_group(group) || group == contact.group) return;
  chat::names_a_group(contact.group) ? void(contact.other_groups.insert(group)) : void(contact.group = group);
}

}  // namespace

Result<StagedRosters> StagedRosters::create() {
  Result<std::unique_ptr<Sqlite>> scratch = Sqlite::open("");
  const Status made = with_advice(scratch ? (*scratch)->run(kCreateStaged) : scratch.error());
  if (!made) return made.error();
  return StagedRosters(*std::move(scratch));
}

Status StagedRosters::add_contact(std::string_view player, const chat::Contact& contact) {
  const std::string priority = contact.priority ? std::to_string(*contact.priority) : "";
  const std::string jid = chat::folded_jid(contact.jid);
  const std::array<std::string_view, kPlaces> cells{player,
                                                    jid,
                                                    contact.group,
                                                    contact.subscription.sub(),
                                                    contact.subscription.ask(),
                                                    contact.created_at,
                                                    contact.nick,
                                                    contact.ask_message,
                                                    contact.note,
                                                    priority,
                                                    contact.approved ? "1" : ""};
  return with_advice(scratch_->run(kInsertStaged, cells));
}

Status StagedRosters::add_group(std::string_view player, std::string_view jid, std::string_view group) {
  const std::string folded = chat::folded_jid(jid);
  const std::array<std::string_view, kPlaces> cells{player, folded, group};
  return with_advice(scratch_->run(kInsertStaged, cells));
}

Result<std::uint64_t> StagedRosters::count() {
  std::uint64_t contacts = 0;
  const auto take = [&](const TableRow& row) {
    contacts = parse_integer<std::uint64_t>(row.cells.front()).value_or(0);
    return Ok{};
  };
  const Status counted = with_advice(
      scratch_->query("SELECT count(*) FROM (SELECT 1 FROM staged WHERE sub != '' GROUP BY player, jid)", take));
  return counted ? Result<std::uint64_t>(contacts) : counted.error();
}

Status StagedRosters::for_each_player(const std::function<Status(PlayerContacts)>& visit) {
  PlayerContacts roster;
  Status visited = Ok{};
  const auto take = [&](const TableRow& row) {
    if (row.number == 0) return visited;
    const std::vector<std::string>& cells = row.cells;
    if (cells[kPlayer] != roster.player && !roster.contacts.empty()) visited = visit(std::exchange(roster, {}));
    roster.player = cells[kPlayer];
    if (roster.contacts.empty() || roster.contacts.back().jid != cells[kJid]) {
      if (cells[kSub].empty()) return visited;
      roster.contacts.push_back(staged_contact(cells));
    } else if (!cells[kSub].empty() && disagree(roster.contacts.back(), staged_contact(cells))) {
      roster.disputed.insert(cells[kJid]);
    }
    join_group(roster.contacts.back(), cells[kGroup]);
    return visited;
  };
  const Status read = scratch_->query("SELECT * FROM staged ORDER BY player, jid, sub = '', created DESC, rowid", take);
  if (!read) return visited ? with_advice(read) : visited;
  return roster.contacts.empty() ? Status(Ok{}) : visit(std::move(roster));
}

}  // namespace kindred
