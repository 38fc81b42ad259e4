#include "api/pb/messages.h"
#include "api/pb/routes.h"
#include "node/service/merge.h"
#include "proto/codec.h"
#include "proto/riak/merge.pb.h"

namespace kindred::pb {
namespace {

void merge(const ExchangePtr& exchange, riak::MergeReq& in) {
  if (in.format() != riak::MergeReq::RECORD_1) {
    return exchange->fail({ErrorCode::unsupported, "this node cannot merge objects of format " +
                                                       std::to_string(in.format()) + "; import with its own release"});
  }
  Result<Object> object = codec::decode<Object>(in.object());
  if (!object) return exchange->fail({ErrorCode::invalid, "the object to merge is malformed"});
  merge_object(exchange->service(), key_of(in), *std::move(object), in.apply_ttl(),
               acknowledging(exchange, riak::Code::merge_resp));
}

}  // namespace

void add_merge_messages(Router& messages) { messages.add(riak::Code::merge_req, Access::administer, decoded(merge)); }

}  // namespace kindred::pb
