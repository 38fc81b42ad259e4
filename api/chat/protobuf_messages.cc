#include "api/chat/protobuf_codec.h"
#include "api/chat/routes.h"
#include "api/chat/serve.h"
#include "api/parse_fairly.h"
#include "node/service/service.h"

namespace kindred::chat_api {
namespace {

Result<Envelope> envelope_in(pb::Exchange& exchange, std::string_view body) {
  exchange.use_typed_errors(true);
  Result<Envelope> envelope = open_envelope(body);
  if (!envelope || envelope->message.size() <= envelope->operation->largest_request) return envelope;
  return request_too_large(*envelope->operation);
}

Result<Rights> rights_for_message(pb::Exchange& exchange, std::string_view body, Access /*access*/) {
  const Result<Envelope> envelope = envelope_in(exchange, body);
  if (!envelope) return envelope.error();
  const Operation& operation = *envelope->operation;
  const Result<Json::Object> names = decode_names(envelope->message, operation.request);
  if (!names) return names.error();
  return rights_for(operation, *names, operation.access);
}

Parsed parse_message(const Operation& operation, std::string_view message) {
  Result<Json::Object> fields = decode_message(message, operation.request);
  if (!fields) return BadInput{fields.error()};
  if (auto bad = check_object(*fields, operation.request)) return *std::move(bad);
  return Json(*std::move(fields));
}

void handle_message(const pb::ExchangePtr& exchange, std::string_view body) {
  const Result<Envelope> envelope = envelope_in(*exchange, body);
  if (!envelope) return exchange->reject(envelope.error());
  const Operation& operation = *envelope->operation;
  const std::size_t bytes = envelope->message.size();
  auto parse = [&operation, message = std::string(envelope->message)] { return parse_message(operation, message); };
  parse_fairly(exchange->service().shard().loop, bytes, std::move(parse), [&operation, exchange, bytes](Parsed parsed) {
    if (const auto* bad = std::get_if<BadInput>(&parsed)) return exchange->reject(bad->error);
    serve(exchange->service(), exchange->caller(), {operation, std::get<Json>(std::move(parsed)), bytes, encode_reply},
          [exchange](Outcome outcome) {
            if (const auto* bad = std::get_if<BadInput>(&outcome)) return exchange->fail(bad->error);
            exchange->finish(std::get<std::string>(std::move(outcome)));
          });
  });
}

}  // namespace

// Each operation has an access of its own, which the rule demands.
void add_messages(pb::Router& messages) {
  messages.add(riak::Code::chat_req, Access::read, pb::HandlerWithRights{handle_message, rights_for_message});
}

}  // namespace kindred::chat_api
