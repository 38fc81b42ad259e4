#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "api/security/job_rights.h"
#include "node/service/mapreduce.h"
#include "proto/riak/queries.pb.h"

namespace kindred::pb {
namespace {

void run(const ExchangePtr& exchange, riak::RpbMapRedReq& request) {
  Result<MapReduceJob> job = parse_job(request.content_type(), request.request());
  if (!job) return exchange->fail(job.error());
  const auto fill = [format = job->format](riak::RpbMapRedResp& reply, const std::vector<PhaseResults>& page) {
    reply.set_phase(page.front().phase);
    reply.set_response(page.front().list(format));
  };
  const auto results = run_job(exchange->service(), *std::move(job));
  if (!results) return exchange->fail(results.error());
  stream_frames<riak::RpbMapRedResp>(exchange, riak::Code::map_red_resp, *results, fill);
}

Result<Rights> rights_for_run(const riak::RpbMapRedReq& request, Access /*access*/) {
  return rights_for_job(request.content_type(), request.request());
}

}  // namespace

void add_mapreduce_messages(Router& messages) {
  messages.add(riak::Code::map_red_req, Access::list, decoded(run, rights_for_run));
}

}  // namespace kindred::pb
