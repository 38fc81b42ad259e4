#include "api/http/audit.h"
#include "api/http/routes.h"
#include "api/replies.h"
#include "node/salvage/commands.h"
#include "node/service/service.h"
#include "proto/codec.h"

namespace kindred::http {
namespace {

Result<KeyScope> quarantine_scope(const Request& request) {
  KeyScope scope{request.parameter("type"), request.parameter("bucket"), request.parameter("key")};
  if (scope.bucket && !scope.type) scope.type = kDefaultType;
  if (!scope.well_formed()) return Error{ErrorCode::invalid, "`key` needs a `bucket`"};
  return scope;
}

Json listing_of(const QuarantinePage& page) {
  Json::Array copies;
  for (const QuarantinedCopy& copy : page.batch.copies) {
    const bool deleted = copy.reason == QuarantinedCopy::Reason::may_have_been_deleted;
    copies.emplace_back(Json::Object{{"node", page.node},
                                     {"type", copy.key.bucket.type},
                                     {"bucket", copy.key.bucket.name},
                                     {"key", copy.key.name},
                                     {"bytes", copy.object.size()},
                                     {"written", format_date(copy.object.last_written().written)},
                                     {"reason", deleted ? "may have been deleted" : "may be another cluster's"}});
  }
  return Json::Object{{"copies", std::move(copies)},
                      {"unreadable", page.batch.unreadable},
                      {"next", page.next.empty() ? Json() : Json(page.next)},
                      {"skipped", Json::Array(page.skipped.begin(), page.skipped.end())}};
}

Handler reading_quarantine(Response (*render)(const QuarantinePage&)) {
  return [render](const ExchangePtr& exchange) {
    const Result<KeyScope> scope = quarantine_scope(exchange->request());
    if (!scope) return exchange->fail(scope.error());
    read_quarantine(exchange->service().shard(), *scope, exchange->request().parameter("after").value_or(""))
        .then(answering<QuarantinePage>(
            exchange, [render](Exchange& client, const QuarantinePage& page) { client.respond(render(page)); }));
  };
}

Handler resolving_quarantine(Resolution resolution) {
  return [resolution](const ExchangePtr& exchange) {
    const Result<KeyScope> scope = quarantine_scope(exchange->request());
    if (!scope) return exchange->fail(scope.error());
    const auto respond = [](Exchange& client, const ResolvedCopies& resolved) {
      client.respond(json_response(Json::Object{
          {"copies", resolved.copies}, {"skipped", Json::Array(resolved.skipped.begin(), resolved.skipped.end())}}));
    };
    resolve_quarantine(exchange->service().shard(), *scope, resolution)
        .then(answering<ResolvedCopies>(exchange, respond));
  };
}

void accept_losses(const ExchangePtr& exchange) {
  const auto respond = [](Exchange& client, const AcceptedLoss& loss) {
    client.respond(json_response(Json::Object{{"arcs", loss.arcs.size()},
                                              {"values", loss.values},
                                              {"skipped", Json::Array(loss.skipped.begin(), loss.skipped.end())}}));
  };
  audit(*exchange, "drop", "lost keys and values");
  accept_loss(exchange->service().shard()).then(answering<AcceptedLoss>(exchange, respond));
}

}  // namespace

// The quarantine may hold data of any bucket, and of a cluster that this one's grants say nothing about.
void add_salvage_routes(Router& routes) {
  const Inputs scope{.parameters = {"type", "bucket", "key"}};
  const Inputs page{.parameters = {"type", "bucket", "key", "after"}};
  const auto as_json = [](const QuarantinePage& found) { return json_response(listing_of(found)); };
  const auto as_record = [](const QuarantinePage& found) {
    return typed_response("application/octet-stream", codec::encode(found));
  };
  routes.add("GET", "/admin/quarantine", Access::administer, reading_quarantine(as_json), page);
  routes.add("GET", "/admin/quarantine/copies", Access::administer, reading_quarantine(as_record), page);
  routes.add("POST", "/admin/quarantine/merge", Access::administer, resolving_quarantine(Resolution::merge), scope);
  routes.add("POST", "/admin/quarantine/discard", Access::administer, resolving_quarantine(Resolution::discard), scope);
  routes.add("POST", "/admin/accept-loss", Access::administer, accept_losses);
}

}  // namespace kindred::http
