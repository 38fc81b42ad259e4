#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "node/service/batches.h"
#include "proto/riak/batches.pb.h"

namespace kindred::pb {
namespace {

riak::BatchResp::Result& add_result(riak::BatchResp& reply, std::string key, const auto& outcome) {
  riak::BatchResp::Result& result = *reply.add_results();
  result.set_key(std::move(key));
  if (outcome) return result;
  result.set_error_code(static_cast<std::uint32_t>(outcome.error().code));
  result.set_error(outcome.error().message);
  return result;
}

void fill_reads(riak::BatchResp& reply, std::vector<KeyRead> reads, bool report_partial) {
  for (KeyRead& read : reads) {
    riak::BatchResp::Result& result = add_result(reply, std::move(read.key), read.object);
    if (!read.object) continue;
    if (!read.object->found()) read.object->siblings.clear();
    fill_object(*result.mutable_object(), *std::move(read.object));
    if (read.partial && report_partial) result.mutable_object()->set_partial(true);
  }
}

Callback<std::vector<KeyWritten>> answering_writes(const ExchangePtr& exchange) {
  return answering<std::vector<KeyWritten>>(exchange, [](Exchange& client, std::vector<KeyWritten> writes) {
    riak::BatchResp reply;
    for (KeyWritten& write : writes) add_result(reply, std::move(write.key), write.outcome);
    client.reply(riak::Code::batch_resp, reply);
  });
}

// One more than a batch may have is enough to have it refused.
int items_to_take(int given) { return std::min(given, static_cast<int>(kMostKeysInBatch) + 1); }

void get_many(const ExchangePtr& exchange, riak::BatchGetReq& in) {
  std::vector<std::string> keys(in.keys().begin(), in.keys().begin() + items_to_take(in.keys_size()));
  const Result<Pages<KeyRead>> reads = get_batch(exchange->service(), {bucket_of(in), options_of(in)}, std::move(keys));
  if (!reads) return exchange->fail(reads.error());
  const auto fill = [report_partial = in.report_partial()](riak::BatchResp& reply, std::vector<KeyRead> page) {
    fill_reads(reply, std::move(page), report_partial);
  };
  reply_with_pages<riak::BatchResp>(exchange, riak::Code::batch_resp, in.stream(), *reads, fill);
}

void put_many(const ExchangePtr& exchange, riak::BatchPutReq& in) {
  std::vector<PutRequest> puts;
  for (int index = 0; index < items_to_take(in.items_size()); ++index) {
    riak::BatchPutReq::Item& item = *in.mutable_items(index);
    puts.push_back({.key = item.key(),
                    .context = item.vclock(),
                    .content = riak::take_content(*item.mutable_content()),
                    .conditions = Conditions::from_flags(item.if_none_match(), item.if_not_modified(), item.vclock()),
                    .ttl = given(item.has_ttl(), std::chrono::seconds(item.ttl())),
                    .deleted = item.content().deleted()});
  }
  put_batch(exchange->service(), {bucket_of(in), write_options_of(*exchange, in)}, std::move(puts),
            answering_writes(exchange));
}

void delete_many(const ExchangePtr& exchange, riak::BatchDeleteReq& in) {
  std::vector<DeleteRequest> deletes;
  for (int index = 0; index < items_to_take(in.items_size()); ++index) {
    const riak::BatchDeleteReq::Item& item = in.items(index);
    deletes.push_back({.key = {.name = item.key()},
                       .context = item.vclock(),
                       .conditions = Conditions::from_flags(false, item.if_not_modified(), item.vclock())});
  }
  delete_batch(exchange->service(), {bucket_of(in), write_options_of(*exchange, in)}, std::move(deletes),
               answering_writes(exchange));
}

}  // namespace

void add_batch_messages(Router& messages) {
  messages.add(riak::Code::batch_get_req, Access::read, decoded(get_many));
  messages.add(riak::Code::batch_put_req, Access::write, decoded(put_many));
  messages.add(riak::Code::batch_delete_req, Access::write, decoded(delete_many));
}

}  // namespace kindred::pb
