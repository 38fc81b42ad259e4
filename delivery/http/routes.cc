#include "delivery/http/routes.h"

#include "api/pb/messages.h"
#include "api/security/property_rights.h"
#include "delivery/submit.h"
#include "node/service/service.h"
#include "proto/riak/jobs.pb.h"

namespace kindred::delivery {
namespace {

Result<Rights> rights_by_path(const http::Request& request) {
  return Rights{right_to_submit_to(request.capture("name").value_or(""))};
}

Result<Rights> rights_by_message(const riak::JobReq& request, Access /*access*/) {
  return Rights{right_to_submit_to(request.destination())};
}

void submit_by_http(const http::ExchangePtr& exchange) {
  http::Request& request = exchange->request();
  const std::optional<std::string> key = request.header("Idempotency-Key");
  const std::string key_in_query = request.parameter("idempotency_key").value_or(key.value_or(""));
  if (key && *key != key_in_query) {
    return exchange->fail(
        Error{ErrorCode::invalid, "Idempotency-Key and idempotency_key differ; give only one of them"});
  }
  Submission submission{.destination = request.capture("name").value_or(""),
                        .job = {.source = request.parameter("source").value_or(""),
                                .content_type = request.header("Content-Type").value_or(""),
                                .content_encoding = request.header("Content-Encoding").value_or(""),
                                .payload = std::move(request.body)},
                        .idempotency_key = key_in_query};
  submit(exchange->service().shard(), std::move(submission), [exchange](const Result<Receipt>& receipt) {
    if (!receipt && receipt.error().code != ErrorCode::overload) return exchange->fail(receipt.error());
    if (!receipt) {
      http::Response refusal = http::text_response(429, receipt.error().message);
      refusal.headers.push_back({"Retry-After", "1"});
      return exchange->respond(refusal);
    }
    http::Response taken =
        http::json_response(Json::Object{{"id", receipt->id.text()}, {"repeated", receipt->repeated}});
    taken.status = 202;
    exchange->respond(taken);
  });
}

void submit_by_protobuf(const pb::ExchangePtr& exchange, riak::JobReq& in) {
  Submission submission{.destination = in.destination(),
                        .job = {.source = in.source(),
                                .content_type = in.content_type(),
                                .content_encoding = in.content_encoding(),
                                .payload = std::move(*in.mutable_payload())},
                        .idempotency_key = in.idempotency_key()};
  submit(exchange->service().shard(), std::move(submission),
         answering<Receipt>(exchange, [](pb::Exchange& client, const Receipt& receipt) {
           riak::JobResp out;
           out.set_id(receipt.id.text());
           out.set_repeated(receipt.repeated);
           client.reply(riak::Code::job_resp, out);
         }));
}

}  // namespace

void add_routes(Routes& routes) {
  routes.http.add("POST", "/deliveries/{name}", {Access::write, rights_by_path}, submit_by_http,
                  {.parameters = {"source", "idempotency_key"}, .any_body = true});
  routes.pb.add(riak::Code::job_req, Access::write, pb::decoded(submit_by_protobuf, rights_by_message));
  add_admin_routes(routes.http);
}

}  // namespace kindred::delivery
