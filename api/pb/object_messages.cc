#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "node/service/document_bucket.h"
#include "node/service/objects.h"
#include "node/service/service.h"
#include "proto/riak/chat.pb.h"
#include "proto/riak/objects.pb.h"

namespace kindred::pb {
namespace {

using riak::Code;

// As answering(), with the text that Riak has here for an unknown type.
template <typename T, typename Answer>
Callback<T> answering_about_object(ExchangePtr exchange, Answer answer) {
  return [exchange = std::move(exchange), answer](Result<T> result) {
    if (result) return answer(*exchange, *std::move(result));
    const Error& error = result.error();
    exchange->fail(error.code == ErrorCode::unknown_type ? Error{error.code, "no_type"} : error);
  };
}

ShownObject without_values(ShownObject object) {
  for (Sibling& sibling : object.siblings) sibling.content.value.clear();
  return object;
}

void get(const ExchangePtr& exchange, riak::RpbGetReq& in) {
  GetRequest request{.key = key_of(in), .options = options_of(in)};
  request.conditions.must_not_be.context = given(in.has_if_modified(), in.if_modified());
  const auto answer = [head = in.head(), deleted_vclock = in.deletedvclock(), report_partial = in.report_partial()](
                          Exchange& client, GetReply found) {
    riak::RpbGetResp reply;
    if (found.unchanged) {
      reply.set_unchanged(true);
    } else if (found.object.found()) {
      fill_object(reply, head ? without_values(std::move(found.object)) : std::move(found.object));
    } else if (deleted_vclock) {
      fill_object(reply, {.context = std::move(found.object.context)});
    }
    if (found.partial && report_partial) reply.set_partial(true);
    client.reply(Code::get_resp, reply);
  };
  get_object(exchange->service(), std::move(request), answering_about_object<GetReply>(exchange, answer));
}

void put(const ExchangePtr& exchange, riak::RpbPutReq& in) {
  PutRequest request{.bucket = bucket_of(in),
                     .key = given(in.has_key(), in.key()),
                     .context = in.vclock(),
                     .content = riak::take_content(*in.mutable_content()),
                     .options = write_options_of(*exchange, in),
                     .ttl = given(in.has_ttl(), std::chrono::seconds(in.ttl())),
                     .return_object = in.return_body() || in.return_head(),
                     .keep_tombstones = in.keep_tombstones(),
                     .deleted = in.content().deleted()};
  request.conditions = Conditions::from_flags(in.if_none_match(), in.if_not_modified(), in.vclock());
  const auto answer = [head = !in.return_body(), key_was_made = !in.has_key()](Exchange& client, PutReply stored) {
    riak::RpbPutResp reply;
    fill_object(reply, head ? without_values(std::move(stored.object)) : std::move(stored.object));
    if (key_was_made) reply.set_key(std::move(stored.key.name));
    client.reply(Code::put_resp, reply);
  };
  Service& service = exchange->service();
  Callback<PutReply> done = answering_about_object<PutReply>(exchange, answer);
  if (!in.has_document_kind()) return put_object(service, std::move(request), std::move(done));
  prepare_document_bucket(service, bucket_of(in), in.document_kind(),
                          [&service, request = std::move(request), done = std::move(done)](Status ready) mutable {
                            ready ? put_object(service, std::move(request), std::move(done)) : done(ready.error());
                          });
}

void erase(const ExchangePtr& exchange, riak::RpbDelReq& in) {
  const auto answer = [](Exchange& client, DeleteReply) { client.reply(Code::del_resp); };
  delete_object(exchange->service(),
                {.key = key_of(in),
                 .context = in.vclock(),
                 .options = write_options_of(*exchange, in),
                 .rw = given(in.has_rw(), in.rw())},
                answering_about_object<DeleteReply>(exchange, answer));
}

void tell_time(const ExchangePtr& exchange, std::string_view /*body*/) {
  exchange->use_typed_errors(true);
  Service& service = exchange->service();
  if (Status ready = service.check_type(std::string(kDefaultType)); !ready) return exchange->fail(ready.error());
  riak::TimeResp reply;
  reply.set_earliest(service.shard().earliest_time().time_since_epoch().count());
  reply.set_latest(service.shard().latest_time().time_since_epoch().count());
  exchange->reply(Code::time_resp, reply);
}

}  // namespace

void add_object_messages(Router& messages) {
  messages.add(Code::get_req, Access::read, decoded(get));
  messages.add(Code::put_req, Access::write, decoded(put));
  messages.add(Code::del_req, Access::write, decoded(erase));
  messages.add(Code::time_req, Access::user, tell_time);
}

}  // namespace kindred::pb
