#include "api/http/content_headers.h"
#include "api/http/json_bodies.h"
#include "api/http/object_json.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/security/range_rights.h"
#include "node/service/index_query.h"

namespace kindred::http {
namespace {

// How an answer lists its rows.
struct RowFormat {
  std::string field;
  std::string (*render)(const Row& row);
};

RowFormat format_for(bool with_objects, bool with_terms) {
  if (with_objects) return {"items", row_json};
  if (with_terms) return {"results", [](const Row& row) { return Json(Json::Object{{row.term, row.key}}).dump(); }};
  return {"keys", [](const Row& row) { return Json(row.key).dump(); }};
}

void send_whole(const ExchangePtr& exchange, const Pages<Row>& rows, const RowFormat& format) {
  const auto closing = [](const Page<Row>& last) {
    return last.continuation.empty() ? "}" : ",\"continuation\":" + Json(last.continuation).dump() + '}';
  };
  send_json_list(exchange, rows, "{\"" + format.field + "\":", format.render, closing);
}

void send_parts(const ExchangePtr& exchange, const Pages<Row>& rows, const RowFormat& format) {
  const Multipart multipart = begin_json_parts(*exchange);
  send_pages(exchange, rows, [multipart, format](const Page<Row>& page) {
    std::string found;
    for (const Row& row : page.items) found += (found.empty() ? "" : ",") + format.render(row);
    std::string parts;
    if (!found.empty()) parts += multipart.json_part("{\"" + format.field + "\":[" + found + "]}");
    if (!page.continuation.empty())
      parts += multipart.json_part(Json(Json::Object{{"continuation", page.continuation}}).dump());
    return page.last ? parts + multipart.end() : parts;
  });
}

void query(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Parameters parameters(request);
  IndexQuery wanted{
      .bucket = request.bucket(),
      .index = request.capture("index").value_or(""),
      .is_range = request.capture("last").has_value(),
      .first = request.capture("first"),
      .last = request.capture("last"),
      .term_regex = request.parameter("term_regex"),
      .max_results = request.parameter("max_results") == "all" ? std::nullopt : parameters.number("max_results"),
      .continuation = request.parameter("continuation").value_or(""),
      .return_terms = parameters.flag("return_terms").value_or(false),
      .with_objects = parameters.flag("return_body").value_or(false),
      .backwards = parameters.flag("backwards").value_or(false),
      .timeout = parameters.timeout()};
  const bool stream = parameters.flag("stream").value_or(false);
  parameters.flag("pagination_sort");  // Results are always sorted.
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  const bool with_objects = wanted.with_objects;
  const Result<IndexResults> results = query_index(exchange->service(), std::move(wanted));
  if (!results) return exchange->fail(results.error());
  (stream ? send_parts : send_whole)(exchange, results->rows, format_for(with_objects, results->with_terms));
}

Rights rights_for_query(const Request& request) {
  const bool with_objects = Parameters(request).flag("return_body").value_or(false);
  return rights_to_list_and(with_objects ? Access::read : Access::list, request.bucket());
}

}  // namespace

void add_index_routes(Router& routes) {
  routes.add_typed("GET", "/buckets/{bucket}/index/{index}/{first}", {Access::list, rights_for_query}, query,
                   {.from_riak = true});
  routes.add_typed("GET", "/buckets/{bucket}/index/{index}/{first}/{last}", {Access::list, rights_for_query}, query,
                   {.from_riak = true});
}

}  // namespace kindred::http
