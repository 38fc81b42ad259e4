#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "node/service/datatypes.h"
#include "proto/riak/datatypes.h"
#include "proto/riak/datatypes.pb.h"

namespace kindred::pb {
namespace {

using riak::Code;

void fetch(const ExchangePtr& exchange, riak::DtFetchReq& in) {
  const auto answer = [with_context = in.include_context(), report_partial = in.report_partial()](
                          Exchange& client, const ShownValue& value) {
    riak::DtFetchResp reply;
    if (value.partial && report_partial) reply.set_partial(true);
    riak::fill_message(reply, value.kind, value.reading);
    if (with_context && !value.context.empty()) reply.set_context(value.context);
    client.reply(Code::dt_fetch_resp, reply);
  };
  fetch_value(exchange->service(), key_of(in), options_of(in), answering<ShownValue>(exchange, answer));
}

void update(const ExchangePtr& exchange, riak::DtUpdateReq& in) {
  Result<std::vector<datatypes::Edit>> edits = riak::edits_in(in.op());
  if (!edits) return exchange->fail(edits.error());
  const auto answer = [with_context = in.include_context(), key_was_made = !in.has_key()](Exchange& client,
                                                                                          const ShownValue& value) {
    riak::DtUpdateResp reply;
    if (key_was_made) reply.set_key(value.key.name);
    if (value.reading) riak::fill_message(reply, *value.reading);
    if (with_context && !value.context.empty()) reply.set_context(value.context);
    client.reply(Code::dt_update_resp, reply);
  };
  update_value(exchange->service(),
               {.bucket = bucket_of(in),
                .key = given(in.has_key(), in.key()),
                .edits = *std::move(edits),
                .context = in.context(),
                .options = write_options_of(*exchange, in),
                .return_value = in.return_body()},
               answering<ShownValue>(exchange, answer));
}

template <typename Reply>
Callback<ShownValue> answering_with_count(const ExchangePtr& exchange, Code code) {
  return answering<ShownValue>(exchange, [code](Exchange& client, const ShownValue& value) {
    Reply reply;
    if (value.reading) reply.set_value(value.reading->number);
    client.reply(code, reply);
  });
}

void fetch_old_counter(const ExchangePtr& exchange, riak::RpbCounterGetReq& in) {
  fetch_value(exchange->service(), key_of(in), options_of(in),
              answering_with_count<riak::RpbCounterGetResp>(exchange, Code::counter_get_resp));
}

void update_old_counter(const ExchangePtr& exchange, riak::RpbCounterUpdateReq& in) {
  update_value(exchange->service(),
               {.bucket = bucket_of(in),
                .key = in.key(),
                .edits = {{.field = {.kind = datatypes::Kind::counter}, .increment = in.amount()}},
                .options = write_options_of(*exchange, in),
                .return_value = in.returnvalue()},
               answering_with_count<riak::RpbCounterUpdateResp>(exchange, Code::counter_update_resp));
}

}  // namespace

void add_datatype_messages(Router& messages) {
  messages.add(Code::dt_fetch_req, Access::read, decoded(fetch));
  messages.add(Code::dt_update_req, Access::write, decoded(update));
  messages.add(Code::counter_get_req, Access::read, decoded(fetch_old_counter));
  messages.add(Code::counter_update_req, Access::write, decoded(update_old_counter));
}

}  // namespace kindred::pb
