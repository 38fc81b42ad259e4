#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "node/service/listings.h"
#include "node/service/preflist.h"
#include "proto/riak/listings.pb.h"

namespace kindred::pb {
namespace {

using riak::Code;

void buckets(const ExchangePtr& exchange, riak::RpbListBucketsReq& request) {
  auto pages =
      list_buckets(exchange->service(), type_of(request), options_of(request).timeout, request.report_partial());
  if (!pages) return exchange->fail(pages.error());
  const auto fill = [](riak::RpbListBucketsResp& reply, std::vector<std::string> names) {
    for (std::string& name : names) reply.add_buckets(std::move(name));
  };
  reply_with_pages<riak::RpbListBucketsResp>(exchange, Code::list_buckets_resp, request.stream(), *pages, fill);
}

void keys(const ExchangePtr& exchange, riak::RpbListKeysReq& request) {
  auto pages =
      list_keys(exchange->service(), bucket_of(request), options_of(request).timeout, request.report_partial());
  if (!pages) return exchange->fail(pages.error());
  const auto fill = [](riak::RpbListKeysResp& reply, std::vector<std::string> names) {
    for (std::string& name : names) reply.add_keys(std::move(name));
  };
  stream_frames<riak::RpbListKeysResp>(exchange, Code::list_keys_resp, *pages, fill);
}

void preflist(const ExchangePtr& exchange, riak::RpbGetBucketKeyPreflistReq& request) {
  const auto entries = preflist_of(exchange->service(), key_of(request));
  if (!entries) return exchange->fail(entries.error());
  riak::RpbGetBucketKeyPreflistResp reply;
  for (const PreflistEntry& entry : *entries) {
    riak::RpbBucketKeyPreflistItem& item = *reply.add_preflist();
    item.set_partition(entry.arc);
    item.set_node(entry.node);
    item.set_primary(entry.owner);
  }
  exchange->reply(Code::preflist_resp, reply);
}

}  // namespace

void add_listing_messages(Router& messages) {
  messages.add(Code::list_buckets_req, Access::list, decoded(buckets));
  messages.add(Code::list_keys_req, Access::list, decoded(keys));
  messages.add(Code::preflist_req, Access::read, decoded(preflist));
}

}  // namespace kindred::pb
