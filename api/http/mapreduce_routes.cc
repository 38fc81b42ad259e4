#include <fmt/format.h>

#include "api/http/json_bodies.h"
#include "api/http/multipart.h"
#include "api/http/parameters.h"
#include "api/http/routes.h"
#include "api/security/job_rights.h"
#include "node/service/mapreduce.h"

namespace kindred::http {
namespace {

void send_parts(const ExchangePtr& exchange, const Pages<PhaseResults>& results) {
  const Multipart multipart = begin_json_parts(*exchange);
  send_pages(exchange, results, [multipart](const Page<PhaseResults>& page) {
    std::string parts;
    for (const PhaseResults& some : page.items) {
      parts += multipart.json_part(
          fmt::format(R"({{"phase":{},"data":{}}})", some.phase, some.list(MapReduceJob::Format::json)));
    }
    return page.last ? parts + multipart.end() : parts;
  });
}

// One list of results or, if `nested`, a list with such a list for each phase that has results.
void send_results(const ExchangePtr& exchange, const Pages<PhaseResults>& results, bool nested) {
  exchange->begin_stream(typed_response(kJson));
  send_pages(exchange, results,
             [nested, open = std::optional<std::uint32_t>()](const Page<PhaseResults>& page) mutable {
               std::string text;
               for (const PhaseResults& some : page.items) {
                 const char* const between = open == some.phase ? "," : "],[";
                 text += fmt::format("{}{}", open ? between : (nested ? "[[" : "["), fmt::join(some.results, ","));
                 open = some.phase;
               }
               if (page.last) text += open ? (nested ? "]]" : "]") : "[]";
               return text;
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
  const bool nested = job->kept_phases() > 1;
  const auto results = run_job(exchange->service(), *std::move(job));
  if (!results) return exchange->fail(results.error());
  chunked ? send_parts(exchange, *results) : send_results(exchange, *results, nested);
}

}  // namespace

void add_mapreduce_routes(Router& routes) {
  const auto rights = [](const Request& request) { return rights_for_job(kJson, request.body); };
  routes.add("POST", "/mapred", {Access::list, rights}, run, {.any_body = true, .from_riak = true});
}

}  // namespace kindred::http
