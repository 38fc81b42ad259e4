#include <fmt/core.h>

#include "api/http/accept.h"
#include "api/http/routes.h"

namespace kindred::http {
namespace {

struct Resource {
  std::string_view name;
  std::string_view path;
};

// Python's client switches off each feature whose name is missing.
constexpr Resource kResources[] = {
    {"riak_kv_wm_buckets", "/buckets"},     {"riak_kv_wm_index", "/buckets"},     {"riak_kv_wm_keylist", "/buckets"},
    {"riak_kv_wm_object", "/buckets"},      {"riak_kv_wm_props", "/buckets"},     {"riak_kv_wm_counter", "/buckets"},
    {"riak_kv_wm_link_walker", "/buckets"}, {"riak_kv_wm_bucket_type", "/types"}, {"riak_kv_wm_crdt", "/types"},
    {"riak_kv_wm_preflist", "/types"},      {"riak_kv_wm_mapred", "/mapred"},     {"riak_kv_wm_ping", "/ping"},
    {"riak_kv_wm_stats", "/stats"},
};

void front_page(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  if (preference_for(request, kJson) > preference_for(request, "text/html")) {
    Json::Object paths;
    for (const Resource& resource : kResources) paths.emplace_back(resource.name, resource.path);
    return exchange->respond(json_response(paths));
  }
  std::string page = "<!DOCTYPE html>\n<title>Kindred</title>\n<h1>Kindred " KINDRED_VERSION "</h1>\n";
  page += "<p><a href=\"/dashboard\">Dashboard</a></p>\n<ul>\n";
  for (const Resource& resource : kResources) {
    page += fmt::format("<li><a href=\"{}\">{}</a></li>\n", resource.path, resource.name);
  }
  Response response = typed_response("text/html", page + "</ul>\n");
  response.headers.push_back({"Content-Security-Policy", "default-src 'none'"});  // A sandbox's links would be refused.
  exchange->respond(response);
}

void ping(const ExchangePtr& exchange) { exchange->respond(typed_response("text/plain", "OK")); }

// For the parts of Riak that Kindred does not have.
Handler absent(std::string_view feature) {
  return [feature](const ExchangePtr& exchange) {
    exchange->fail({ErrorCode::unsupported, fmt::format("Kindred does not support {}", feature)});
  };
}

}  // namespace

void add_front_routes(Router& routes) {
  routes.add("GET", "/", Access::open, front_page, {.from_riak = true});
  routes.add("GET", "/ping", Access::open, ping, {.from_riak = true});
  for (const std::string_view method : {"GET", "PUT", "POST", "DELETE"}) {
    routes.add(method, "/search/*", Access::open, absent("full-text search"), {.any_body = true, .from_riak = true});
    routes.add(method, "/solr/*", Access::open, absent("full-text search"), {.any_body = true, .from_riak = true});
    routes.add(method, "/ts/*", Access::open, absent("time series"), {.any_body = true, .from_riak = true});
  }
}

}  // namespace kindred::http
