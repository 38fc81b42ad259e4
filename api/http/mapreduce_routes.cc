#include "api/http/json_bodies.h"
#include "api/http/multipart.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/security/job_rights.h"
#include "node/service/mapreduce.h"

namespace kindred::http {
namespace {

void send_parts(const ExchangePtr& exchange, const Pages<std::string>& results) {
  const Multipart multipart(exchange->service().make_key());
  exchange->begin_stream(typed_response(multipart.content_type()));
  send_pages(exchange, results, [multipart](const Page<std::string>& page) {
    std::string parts;
    if (!page.items.empty()) {
      parts = multipart.json_part(R"({"phase":0,"data":)" + result_list(MapReduceJob::Format::json, page.items) + '}');
    }
    return page.last ? parts + multipart.end() : parts;
  });
}

void run(const ExchangePtr& exchange) {
  const Request& request = exchange->request();
  Parameters parameters(request);
  const bool chunked = parameters.flag("chunked").value_or(false);
  if (!parameters.status()) return exchange->fail(parameters.status().error());
  if (request.media_type() != kJson) {
    return exchange->fail({ErrorCode::invalid, "a MapReduce job must be sent with Content-Type: application/json"});
  }
  Result<MapReduceJob> job = parse_job(kJson, request.body);
  if (!job) return exchange->fail(job.error());
  const auto results = run_job(exchange->service(), *std::move(job));
  if (!results) return exchange->fail(results.error());
  if (chunked) return send_parts(exchange, *results);
  send_json_list(exchange, *results, "", std::identity(), [](const auto&) { return ""; });
}

}  // namespace

void add_mapreduce_routes(Router& routes) {
  const auto rights = [](const Request& request) { return rights_for_job(kJson, request.body); };
  routes.add("POST", "/mapred", {Access::list, rights}, run, {.any_body = true, .from_riak = true});
}

}  // namespace kindred::http
