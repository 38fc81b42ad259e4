#include "api/http/json_bodies.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "base/ascii.h"
#include "node/service/listings.h"
#include "node/service/properties.h"

namespace kindred::http {
namespace {

std::string closing_of(const Page<std::string>& page) { return page.partial ? R"(,"partial":true})" : "}"; }

std::string streamed_object(const std::string& field, const Page<std::string>& page) {
  return "{\"" + field + "\":" + without_braces(Json::Array(page.items.begin(), page.items.end())) + closing_of(page);
}

// `field` is also the parameter that says how to answer. `properties`, unless null, go ahead of the names.
void send_listing(const ExchangePtr& exchange, const std::string& field, const Json& properties,
                  const std::function<Result<Pages<std::string>>(Duration timeout)>& list) {
  Parameters parameters(exchange->request());
  const Duration timeout = parameters.timeout();
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  const std::string mode = lower_case(exchange->request().parameter(field).value_or(""));
  if (mode != "true" && mode != "stream") {
    return exchange->fail({ErrorCode::invalid, "to list them, add ?" + field + "=true or ?" + field + "=stream"});
  }
  const Result<Pages<std::string>> names = list(timeout);
  if (!names) return exchange->fail(names.error());

  const std::string ahead = properties ? "{\"props\":" + properties.dump() : "";
  if (mode == "true") {
    return send_json_list(
        exchange, *names,
        (properties ? ahead + ",\"" : "{\"") + field + "\":", [](const std::string& name) { return Json(name).dump(); },
        closing_of);
  }
  const auto send_names = [exchange, field, pages = *names] {
    send_pages(exchange, pages, [field](const Page<std::string>& page) { return streamed_object(field, page); });
  };
  begin_json_objects(*exchange);
  properties ? exchange->send(ahead + '}', send_names) : send_names();
}

void send_keys(const ExchangePtr& exchange, const Json& properties) {
  send_listing(exchange, "keys", properties, [&](Duration timeout) {
    return list_keys(exchange->service(), exchange->request().bucket(), timeout, true);
  });
}

bool wants_keys(const Request& request) { return lower_case(request.parameter("keys").value_or("false")) != "false"; }

void keys(const ExchangePtr& exchange) {
  if (wants_keys(exchange->request())) return send_keys(exchange, {});
  const Result<Json> known = bucket_properties(exchange->service(), exchange->request().bucket());
  known ? exchange->respond(json_response(Json::Object())) : exchange->fail(known.error());
}

void buckets(const ExchangePtr& exchange) {
  send_listing(exchange, "buckets", {}, [&](Duration timeout) {
    return list_buckets(exchange->service(), exchange->request().type(), timeout, true);
  });
}

void get_bucket(const ExchangePtr& exchange) {
  respond_with_properties(*exchange, bucket_properties(exchange->service(), exchange->request().bucket()));
}

// The old form gives properties, keys or both.
void get_old_bucket(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  const bool with_properties = request.parameter("props") != "false";
  if (!wants_keys(request)) {
    return with_properties ? get_bucket(exchange) : exchange->respond(json_response(Json::Object()));
  }
  const Result<Json> properties = with_properties ? bucket_properties(exchange->service(), request.bucket()) : Json();
  properties ? send_keys(exchange, *properties) : exchange->fail(properties.error());
}

Rights rights_for_buckets(const Request& request) { return {{Access::list, request.type()}}; }

Rights rights_for_old_bucket(const Request& request) {
  const BucketId bucket = request.bucket();
  Rights rights;
  if (request.parameter("props") != "false") rights.push_back({Access::read, bucket.type, bucket.name});
  if (request.parameter("keys").value_or("false") != "false")
    rights.push_back({Access::list, bucket.type, bucket.name});
  return rights;
}

void set_bucket(const ExchangePtr& exchange) {
  if (const std::optional<Json> wanted = properties_in(*exchange)) {
    set_bucket_properties(exchange->service(), exchange->request().bucket(), *wanted, acknowledging(exchange));
  }
}

void reset_bucket(const ExchangePtr& exchange) {
  reset_bucket_properties(exchange->service(), exchange->request().bucket(), acknowledging(exchange));
}

}  // namespace

void add_bucket_routes(Router& routes) {
  routes.add_typed("GET", "/buckets", {Access::list, rights_for_buckets}, buckets, {.from_riak = true});
  routes.add_typed("GET", "/buckets/{bucket}/keys", Access::list, keys, {.from_riak = true});
  routes.add_typed("GET", "/buckets/{bucket}/props", Access::read, get_bucket, {.from_riak = true});
  routes.add_typed("PUT", "/buckets/{bucket}/props", {Access::administer, rights_to_set_properties}, set_bucket,
                   {.any_body = true, .from_riak = true});
  routes.add_typed("DELETE", "/buckets/{bucket}/props", Access::administer, reset_bucket, {.from_riak = true});
  routes.add("GET", "/riak", {Access::list, rights_for_buckets}, buckets, {.from_riak = true});
  routes.add("GET", "/riak/{bucket}", {Access::read, rights_for_old_bucket}, get_old_bucket, {.from_riak = true});
  routes.add("PUT", "/riak/{bucket}", {Access::administer, rights_to_set_properties}, set_bucket,
             {.any_body = true, .from_riak = true});
}

}  // namespace kindred::http
