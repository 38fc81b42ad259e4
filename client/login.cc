#include "client/login.h"

#include <array>

#include "client/typed_update.h"

namespace kindred::client {

Result<Login> load_login(const std::string& player, RosterStore& rosters, PrivacyStore& privacy, OfflineStore& offline,
                         Deadline deadline) {
  KeyValue& cluster = rosters.documents().cluster();
  const Instant due = cluster.resolve(deadline);
  const std::array reads = {privacy.documents().certain_read_of(player), rosters.documents().certain_read_of(player),
                            offline.documents().read_of(player)};
  std::vector<Result<Fetched>> answers = cluster.get(reads, due);

  auto lists = viewed_as<chat::Privacy>(privacy.documents().finish_certain_load(player, std::move(answers[0]), due));
  if (!lists) return lists.error();
  DocumentStore& friends = rosters.documents();
  const bool must_be_certain = lists->has_roster_rules();
  if (!answers[1] && !must_be_certain) answers[1] = cluster.get(friends.read_of(player), due);
  auto roster = must_be_certain ? friends.finish_certain_load(player, std::move(answers[1]), due)
                                : friends.finish_load(player, std::move(answers[1]), due);
  if (!roster) return roster.error();
  const auto mailbox = viewed_as<chat::Mailbox>(offline.documents().finish_load(player, std::move(answers[2]), due));
  if (!mailbox) return mailbox.error();
  return Login{chat::Roster(*std::move(roster), rosters.rules()), *std::move(lists),
               mailbox->waiting(offline.documents().now(halfway_to(due)).earliest)};
}

}  // namespace kindred::client
