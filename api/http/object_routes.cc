#include "api/http/accept.h"
#include "api/http/conditional_headers.h"
#include "api/http/content_headers.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/replies.h"
#include "base/text.h"
#include "crdt/vtag.h"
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
      response.body += multipart.part(headers_of(request, request.bucket(), sibling, SiblingForm::in_multipart),
                                      sibling.content.value);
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
    response = {200, headers_of(request, request.bucket(), only, SiblingForm::alone), std::move(only.content.value)};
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
  Response response = found.unchanged ? Response{304, {{"ETag", '"' + found.object.entity_tag() + '"'}}}
                                      : object_response(exchange, std::move(found.object));
  exchange.respond(marked_if(found.partial, std::move(response)));
}

void get(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Result<Conditions> conditions = conditions_in(request);
  if (!conditions) return exchange->fail(conditions.error());
  Parameters parameters(request);
  GetRequest wanted{.key = request.key(),
                    .options = parameters.options(),
                    .conditions = *std::move(conditions),
                    .vtag = request.parameter("vtag")};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  get_object(exchange->service(), std::move(wanted), answering<GetReply>(exchange, answer_get));
}

// What a put or delete says about the version that it replaces.
struct WriteBasis {
  std::string context;
  Conditions conditions;
};

// Without X-Riak-Vclock, the context in X-Riak-If-Not-Modified serves: the writer has read that version.
Result<WriteBasis> basis_of(const Request& request) {
  Result<std::string> context = context_in(request);
  if (!context) return context.error();
  Result<Conditions> conditions = conditions_in(request);
  if (!conditions) return conditions.error();
  if (context->empty()) *context = conditions->must_be.context.value_or("");
  return WriteBasis{*std::move(context), *std::move(conditions)};
}

// As answering(). Riak gives 409 where its own condition fails, and 412 for HTTP's.
template <typename Reply>
Callback<Reply> answering_write(const ExchangePtr& exchange, void (*answer)(Exchange&, Reply)) {
  return [exchange, answer](Result<Reply> reply) {
    if (reply) return answer(*exchange, *std::move(reply));
    Error error = reply.error();
    if (error.code == ErrorCode::precondition_failed && exchange->request().header(kIfNotModifiedHeader)) {
      error.code = ErrorCode::conflict;
    }
    exchange->fail(error);
  };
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
  if (content->value.empty() && !request.header("Content-Length") && !request.header("Transfer-Encoding")) {
    return exchange->respond(text_response(411, "a write needs a Content-Length, which is 0 for an empty value"));
  }
  Result<WriteBasis> basis = basis_of(request);
  if (!basis) return exchange->fail(basis.error());
  Parameters parameters(request);
  PutRequest wanted{.bucket = request.bucket(),
                    .key = request.capture("key"),
                    .context = std::move(basis->context),
                    .content = *std::move(content),
                    .options = parameters.options(),
                    .conditions = std::move(basis->conditions),
                    .return_object = parameters.flag("returnbody").value_or(false),
                    .replace_all = parameters.flag("replace_all").value_or(false)};
  if (const auto ttl = parameters.number("ttl")) wanted.ttl = std::chrono::seconds(*ttl);
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  put_object(exchange->service(), std::move(wanted), answering_write(exchange, answer_put));
}

void answer_delete(Exchange& exchange, DeleteReply deleted) {
  exchange.respond(deleted.was_missing ? text_response(404, "not found") : Response{.status = 204});
}

void erase(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Result<WriteBasis> basis = basis_of(request);
  if (!basis) return exchange->fail(basis.error());
  Parameters parameters(request);
  DeleteRequest wanted{.key = request.key(),
                       .context = std::move(basis->context),
                       .options = parameters.options(),
                       .rw = parameters.quorum("rw"),
                       .conditions = std::move(basis->conditions),
                       .report_missing = true};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  delete_object(exchange->service(), std::move(wanted), answering_write(exchange, answer_delete));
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
  const Inputs no_value{.conditions = true, .from_riak = true};
  const Inputs a_value{.parameters = {"ttl", "replace_all"}, .any_body = true, .conditions = true, .from_riak = true};
  for (const std::string_view key :
       {"/buckets/{bucket}/keys/{key}", "/types/{type}/buckets/{bucket}/keys/{key}", "/riak/{bucket}/{key}"}) {
    routes.add("GET", key, Access::read, get, no_value);
    routes.add("PUT", key, Access::write, put, a_value);
    routes.add("POST", key, Access::write, put, a_value);
    routes.add("DELETE", key, Access::write, erase, no_value);
  }
  routes.add_typed("POST", "/buckets/{bucket}/keys", Access::write, put, a_value);
  routes.add("POST", "/riak/{bucket}", Access::write, put, a_value);
  routes.add_typed("GET", "/buckets/{bucket}/keys/{key}/preflist", Access::read, preflist, {.from_riak = true});
}

}  // namespace kindred::http
