#include "examples/chat_backend/backend.h"

#include "base/json.h"

namespace example {

using namespace kindred;
using namespace kindred::client;

Backend::Backend(ClientOptions options)
    : client(std::move(options)),
      rosters(client, {.name = "example_rosters"}, {.max_contacts = 5000}),
      privacy(client, {.name = "example_privacy"}),
      offline(client, {.name = "example_offline"}, {.quota = 5000, .keep_for = std::chrono::days(30)}),
      history(client) {}

Status Backend::create_buckets() {
  for (DocumentStore* store : {&rosters.documents(), &privacy.documents(), &offline.documents()}) {
    if (Status created = store->create_bucket(); !created) return created;
  }
  return Ok{};
}

Status Backend::invite(const std::string& from, const std::string& to) {
  const auto sent = rosters.apply(from, jid_of(to), chat::Direction::sent, chat::Stanza::subscribe);
  if (!sent) return sent.error();
  const auto received = rosters.invite(to, jid_of(from));
  if (!received) return received.error();
  return Ok{};
}

Status Backend::accept(const std::string& player, const std::string& inviter) {
  return rosters.befriend({player, jid_of(player)}, {inviter, jid_of(inviter)});
}

Result<bool> Backend::send(const std::string& from, const std::string& to, const std::string& id,
                           const std::string& text) {
  const auto verdict = privacy.check(to, {.player_jid = jid_of(to), .other_jid = jid_of(from)}, rosters);
  if (!verdict) return verdict.error();
  if (*verdict == PrivacyStore::Verdict::denied) return false;
  const auto stored = offline.append(to, {.from = jid_of(from), .stanza = text, .id = id});
  if (!stored) return stored.error();
  // The message's id is the key, so a repeat of this call notifies nobody twice.
  const auto pushed = client.submit({.destination = "example_push",
                                     .source = from,
                                     .payload = Json(Json::Object{{"to", to}, {"from", from}, {"message", id}}).dump(),
                                     .content_type = "application/json",
                                     .idempotency_key = to + "/" + id});
  // A cluster with no such destination has no push service.
  if (!pushed && pushed.error().code != ErrorCode::not_found) return pushed.error();
  return true;
}

Status Backend::log_in(const std::string& player, const std::function<void(const chat::OfflineMessage&)>& deliver) {
  const auto login = load_login(player, rosters, privacy, offline);
  if (!login) return login.error();
  std::vector<std::string> delivered;
  for (const chat::OfflineMessage& message : login->messages) {
    deliver(message);
    delivered.push_back(message.id);
  }
  return delivered.empty() ? Ok{} : offline.acknowledge(player, delivered);
}

}  // namespace example
