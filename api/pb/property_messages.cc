#include "api/pb/messages.h"
#include "api/pb/property_fields.h"
#include "api/pb/routes.h"
#include "api/security/property_rights.h"
#include "node/service/document_bucket.h"
#include "node/service/properties.h"
#include "proto/riak/chat.pb.h"
#include "proto/riak/properties.pb.h"

namespace kindred::pb {
namespace {

using riak::Code;

void reply_with(Exchange& exchange, const Result<Json>& properties, bool with_others) {
  if (!properties) return exchange.fail(properties.error());
  riak::RpbGetBucketResp reply;
  fill_properties(*reply.mutable_props(), *properties, with_others);
  exchange.reply(Code::get_bucket_resp, reply);
}

void get_bucket(const ExchangePtr& exchange, riak::RpbGetBucketReq& request) {
  reply_with(*exchange, bucket_properties(exchange->service(), bucket_of(request)), request.with_others());
}

void get_type(const ExchangePtr& exchange, riak::RpbGetBucketTypeReq& request) {
  reply_with(*exchange, type_properties(exchange->service(), request.type()), request.with_others());
}

void set_bucket(const ExchangePtr& exchange, riak::RpbSetBucketReq& request) {
  const Result<Json> wanted = properties_in(request.props());
  if (!wanted) return exchange->fail(wanted.error());
  set_bucket_properties(exchange->service(), bucket_of(request), *wanted,
                        acknowledging(exchange, Code::set_bucket_resp));
}

void set_type(const ExchangePtr& exchange, riak::RpbSetBucketTypeReq& request) {
  const Result<Json> wanted = properties_in(request.props());
  if (!wanted) return exchange->fail(wanted.error());
  set_type_properties(exchange->service(), request.type(), *wanted, acknowledging(exchange, Code::set_bucket_resp));
}

void reset_bucket(const ExchangePtr& exchange, riak::RpbResetBucketReq& request) {
  reset_bucket_properties(exchange->service(), bucket_of(request), acknowledging(exchange, Code::reset_bucket_resp));
}

void document_bucket(const ExchangePtr& exchange, riak::DocumentBucketReq& request) {
  const auto serve = request.create() ? create_document_bucket : check_document_bucket;
  serve(exchange->service(), bucket_of(request), request.document_kind(),
        acknowledging(exchange, Code::document_bucket_resp));
}

Result<Rights> rights_for_document_bucket(const riak::DocumentBucketReq& request, Access access) {
  return rights_by_names(request, request.create() ? Access::write : access);
}

template <typename Request>
Result<Rights> rights_to_set(const Request& request, Access access) {
  Right own{access, type_of(request)};
  if constexpr (requires { request.bucket(); }) own.bucket = request.bucket();
  const Result<Json> wanted = properties_in(request.props());
  return rights_for_properties(std::move(own), wanted ? *wanted : Json());
}

}  // namespace

void add_property_messages(Router& messages) {
  messages.add(Code::get_bucket_req, Access::read, decoded(get_bucket));
  messages.add(Code::get_bucket_type_req, Access::read, decoded(get_type));
  messages.add(Code::set_bucket_req, Access::administer, decoded(set_bucket, rights_to_set<riak::RpbSetBucketReq>));
  messages.add(Code::set_bucket_type_req, Access::administer,
               decoded(set_type, rights_to_set<riak::RpbSetBucketTypeReq>));
  messages.add(Code::reset_bucket_req, Access::administer, decoded(reset_bucket));
  messages.add(Code::document_bucket_req, Access::read, decoded(document_bucket, rights_for_document_bucket));
}

}  // namespace kindred::pb
