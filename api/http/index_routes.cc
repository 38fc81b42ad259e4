#include "api/http/content_headers.h"
#include "api/http/json_bodies.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "node/service/index_query.h"
#include "node/service/range_read.h"

namespace kindred::http {
namespace {

std::string field_of(bool with_terms) { return with_terms ? "results" : "keys"; }

Json result_of(const Row& row, bool with_terms) {
  return with_terms ? Json::Object{{row.term, row.key}} : Json(row.key);
}

void send_whole(const ExchangePtr& exchange, const IndexResults& results) {
  const auto render = [with_terms = results.with_terms](const Row& row) { return result_of(row, with_terms).dump(); };
  const auto closing = [](const Page<Row>& last) {
    return last.continuation.empty() ? "}" : ",\"continuation\":" + Json(last.continuation).dump() + '}';
  };
  send_json_list(exchange, results.rows, "{\"" + field_of(results.with_terms) + "\":", render, closing);
}

void send_parts(const ExchangePtr& exchange, const IndexResults& results) {
  const Multipart multipart = begin_json_parts(*exchange);
  send_pages(exchange, results.rows, [multipart, with_terms = results.with_terms](const Page<Row>& page) {
    Json::Array found;
    for (const Row& row : page.items) found.push_back(result_of(row, with_terms));
    std::string parts;
    if (!found.empty())
      parts += multipart.json_part(Json(Json::Object{{field_of(with_terms), std::move(found)}}).dump());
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
      .timeout = parameters.timeout()};
  const bool stream = parameters.flag("stream").value_or(false);
  parameters.flag("pagination_sort");  // Results are always sorted.
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  const Result<IndexResults> results = query_index(exchange->service(), std::move(wanted));
  if (!results) return exchange->fail(results.error());
  stream ? send_parts(exchange, *results) : send_whole(exchange, *results);
}

void answer_range(Exchange& exchange, const RangeReply& found) {
  const Request& request = exchange.request();
  const Multipart multipart(exchange.service().make_key());
  Response response = typed_response(multipart.content_type());
  if (found.more) response.headers.push_back({"X-Kindred-More", "true"});
  for (const Row& row : found.rows) {
    response.body += located_parts(multipart, request, {request.bucket(), row.key}, row.object);
  }
  response.body += multipart.end();
  exchange.respond(response);
}

void range(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Parameters parameters(request);
  RangeRead wanted{.bucket = request.bucket(),
                   .first = request.parameter("first"),
                   .last = request.parameter("last"),
                   .after = request.parameter("after"),
                   .backwards = parameters.flag("backwards").value_or(false),
                   .limit = parameters.number("limit"),
                   .options = parameters.options()};
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  read_range(exchange->service(), std::move(wanted), answering<RangeReply>(exchange, answer_range));
}

Rights rights_for_range(const Request& request) {
  const BucketId bucket = request.bucket();
  return {{Access::list, bucket.type, bucket.name}, {Access::read, bucket.type, bucket.name}};
}

}  // namespace

void add_index_routes(Router& routes) {
  routes.add_typed("GET", "/buckets/{bucket}/index/{index}/{first}", Access::list, query, {.from_riak = true});
  routes.add_typed("GET", "/buckets/{bucket}/index/{index}/{first}/{last}", Access::list, query, {.from_riak = true});
  routes.add_typed("GET", "/buckets/{bucket}/range", {Access::list, rights_for_range}, range,
                   {.parameters = {"first", "last", "after", "backwards", "limit", "r", "pr", "n_val", "notfound_ok",
                                   "basic_quorum", "sloppy_quorum", "keep_siblings", "timeout"}});
}

}  // namespace kindred::http
