#include "api/monitor/routes.h"
#include "api/replies.h"
#include "node/monitor/lost_keys.h"
#include "node/service/service.h"

namespace kindred::http {
namespace {

Json lost_keys_json(const LostKeys& lost) {
  Json::Array keys;
  for (const auto& [key, nodes] : lost.keys) {
    keys.emplace_back(Json::Object{{"type", key.bucket.type},
                                   {"bucket", key.bucket.name},
                                   {"key", key.name},
                                   {"nodes", Json::Array(nodes.begin(), nodes.end())}});
  }
  return Json::Object{{"keys", std::move(keys)},
                      {"more", lost.more},
                      {"skipped", Json::Array(lost.skipped.begin(), lost.skipped.end())}};
}

void list_lost_keys(const ExchangePtr& exchange) {
  if (const Status ready = exchange->service().check_type(std::string(kDefaultType)); !ready)
    return exchange->fail(ready.error());
  const auto respond = [](Exchange& client, const LostKeys& lost) {
    client.respond(json_response(lost_keys_json(lost)));
  };
  survey_lost_keys(exchange->service().shard()).then(answering<LostKeys>(exchange, respond));
}

}  // namespace

void add_lost_route(Router& routes) { routes.add("GET", "/admin/lost", Access::monitor, list_lost_keys); }

}  // namespace kindred::http
