#include "chat/store/login.h"

namespace kindred::chat {

Async<Login> load_login(const std::string& player, Rosters& rosters, PrivacyLists& privacy, Mailboxes& offline,
                        Instant deadline) {
  Documents& friends = rosters.documents();
  KeyValue& cluster = friends.cluster();
  std::vector<Get> reads = {privacy.documents().certain_read_of(player), friends.certain_read_of(player),
                            offline.documents().read_of(player)};
  std::vector<Result<Fetched>> answers = co_await cluster.get_all(std::move(reads), deadline);

  Document document = co_await privacy.documents().finish_certain_load(player, std::move(answers[0]), deadline);
  Privacy lists(std::move(document));

  if (lists.has_roster_rules()) {
    document = co_await friends.finish_certain_load(player, std::move(answers[1]), deadline);
  } else if (answers[1]) {
    document = co_await friends.finish_load(player, std::move(answers[1]), deadline);
  } else {
    document = co_await friends.load(player, deadline);
  }
  Roster roster(std::move(document), rosters.rules());

  document = co_await offline.documents().finish_load(player, std::move(answers[2]), deadline);
  const ClusterTime time = co_await offline.documents().now(deadline);
  Login login{std::move(roster), std::move(lists), Mailbox(std::move(document)).waiting(time.earliest)};
  co_return std::move(login);
}

}  // namespace kindred::chat
