#include "client/login.h"

#include <array>

namespace kindred::client {

Result<Login> load_login(const std::string& player, RosterStore& rosters, PrivacyStore& privacy, OfflineStore& offline,
                         Deadline deadline) {
  const std::array stores = {&rosters.documents(), &privacy.documents(), &offline.documents()};
  Client& client = rosters.documents().client();
  const Instant due = client.resolve(deadline);
  std::vector<Get> reads;
  for (const DocumentStore* store : stores) reads.push_back(store->read_of(player));
  std::vector<Result<Fetched>> answers = client.get(reads, due);

  std::vector<chat::Document> documents;
  for (std::size_t i = 0; i < stores.size(); ++i) {
    auto document = stores[i]->finish_load(player, std::move(answers[i]), due);
    if (!document) return document.error();
    documents.push_back(*std::move(document));
  }
  return Login{chat::Roster(std::move(documents[0]), rosters.rules()), chat::Privacy(std::move(documents[1])),
               chat::Mailbox(std::move(documents[2])).waiting(offline.documents().now())};
}

}  // namespace kindred::client
