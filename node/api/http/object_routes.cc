#include "base/text.h"
#include "crdt/vtag.h"
#include "node/api/http/accept.h"
#include "node/api/http/content_headers.h"
#include "node/api/http/parameters.h"
#include "node/api/replies.h"
#include "node/api/routes.h"
#include "node/service/objects.h"
#include "node/service/preflist.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

// A wildcard is enough on a write, because its caller asked for the body.
bool wants_multipart(const Request& request) {
  const Preference multipart = preference_for(request, kMultipart);
  const Preference text = preference_for(request, "text/plain");
  const bool is_write = request.method == "PUT" || request.method == "POST";
  return multipart.quality > 0 && (multipart.named || is_write ? multipart.quality >= text.quality : multipart > text);
}

Response siblings_response(Exchange& exchange, const ShownObject& object) {
  const Request& request = exchange.request();
  Response response = text_response(300, "Siblings:");
  if (wants_multipart(request)) {
    const Multipart multipart(exchange.service().make_key());
    response = {300, {{"Content-Type", multipart.content_type()}}};
    for (const Sibling& sibling : object.siblings) {
      response.body +=
          multipart.part(headers_of(request, request.bucket(), sibling, Standing::in_multipart), sibling.content.value);
    }
    response.body += multipart.end();
  } else {
    for (const Sibling& sibling : object.siblings) response.body += vtag_of(sibling.dot) + '\n';
  }
  response.headers.push_back({"ETag", '"' + object.entity_tag() + '"'});
  response.headers.push_back({"Last-Modified", format_date(object.last_modified())});
  response.headers.push_back({"Vary", "Accept"});
  return response;
}

Response object_response(Exchange& exchange, ShownObject object) {
  Response response = text_response(404, "not found");
  if (object.siblings.empty()) return response;
  if (!object.found()) {
    response.headers.push_back({"X-Riak-Deleted", "true"});
  } else if (object.siblings.size() > 1) {
    response = siblings_response(exchange, object);
  } else {
    Sibling& only = object.siblings.front();
    const Request& request = exchange.request();
    response = {200, headers_of(request, request.bucket(), only, Standing::alone), std::move(only.content.value)};
  }
  response.headers.push_back({std::string(kContextHeader), to_base64(object.context)});
  return response;
}

// A client that asks for multipart cannot know that there is only one value, so it gets that whatever its type.
bool is_acceptable(const Request& request, const ShownObject& object) {
  if (object.siblings.size() != 1 || !object.found()) return true;
  return preference_for(request, media_type_of(object.siblings.front().content)).quality > 0 ||
         preference_for(request, kMultipart).named;
}

void answer_get(Exchange& exchange, GetReply found) {
  if (!is_acceptable(exchange.request(), found.object)) {
    const std::string stored = media_type_of(found.object.siblings.front().content);
    return exchange.respond(text_response(406, "the value is " + quote(stored) + ", which Accept rules out"));
  }
  if (found.unchanged) return exchange.respond({304, {{"ETag", '"' + found.object.entity_tag() + '"'}}});
  exchange.respond(object_response(exchange, std::move(found.object)));
}

void get(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Parameters parameters(request);
  GetRequest wanted{.key = request.key(),
                    .options = parameters.options(),
                    .conditions = conditions_in(request),
                    .vtag = request.parameter("vtag")};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  get_object(exchange->service(), std::move(wanted), answering<GetReply>(exchange, answer_get));
}

void answer_put(Exchange& exchange, PutReply stored) {
  Response response{.status = 204};
  if (stored.object.found()) response = object_response(exchange, std::move(stored.object));
  if (!exchange.request().capture("key")) {
    response.status = 201;
    response.headers.push_back({"Location", path_of(exchange.request(), stored.key)});
  }
  exchange.respond(response);
}

void put(const ExchangePtr& exchange) {
  Request& request = exchange->request();
  Result<Content> content = take_content(request);
  if (!content) return exchange->fail(content.error());
  Result<std::string> context = context_in(request);
  if (!context) return exchange->fail(context.error());
  Parameters parameters(request);
  PutRequest wanted{.bucket = request.bucket(),
                    .key = request.capture("key"),
                    .context = *std::move(context),
                    .content = *std::move(content),
                    .options = parameters.options(),
                    .conditions = conditions_in(request),
                    .return_object = parameters.flag("returnbody").value_or(false)};
  if (const auto ttl = parameters.number("ttl")) wanted.ttl = std::chrono::seconds(*ttl);
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  put_object(exchange->service(), std::move(wanted), answering<PutReply>(exchange, answer_put));
}

void answer_delete(Exchange& exchange, DeleteReply deleted) {
  exchange.respond(deleted.was_missing ? text_response(404, "not found") : Response{.status = 204});
}

void erase(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Result<std::string> context = context_in(request);
  if (!context) return exchange->fail(context.error());
  Parameters parameters(request);
  DeleteRequest wanted{.key = request.key(),
                       .context = *std::move(context),
                       .options = parameters.options(),
                       .rw = parameters.quorum("rw"),
                       .conditions = conditions_in(request),
                       .report_missing = true};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  delete_object(exchange->service(), std::move(wanted), answering<DeleteReply>(exchange, answer_delete));
}

void preflist(const ExchangePtr& exchange) {
  const auto entries = preflist_of(exchange->service(), exchange->request().key());
  if (!entries) return exchange->fail(entries.error());
  Json::Array list;
  for (const PreflistEntry& entry : *entries) {
    list.emplace_back(Json::Object{{"partition", entry.arc}, {"node", entry.node}, {"primary", entry.owner}});
  }
  exchange->respond(json_response(Json::Object{{"preflist", std::move(list)}}));
}

}  // namespace

void add_object_routes(Router& routes) {
  for (const std::string_view key :
       {"/buckets/{bucket}/keys/{key}", "/types/{type}/buckets/{bucket}/keys/{key}", "/riak/{bucket}/{key}"}) {
    routes.add("GET", key, Access::read, get);
    routes.add("PUT", key, Access::write, put);
    routes.add("POST", key, Access::write, put);
    routes.add("DELETE", key, Access::write, erase);
  }
  routes.add_typed("POST", "/buckets/{bucket}/keys", Access::write, put);
  routes.add("POST", "/riak/{bucket}", Access::write, put);
  routes.add_typed("GET", "/buckets/{bucket}/keys/{key}/preflist", Access::read, preflist);
}

}  // namespace kindred::http
