#include "tools/riak_import/peer.h"

#include <thread>

#include "base/text.h"
#include "client/types/requests.h"
#include "proto/codec.h"
#include "proto/riak/content.h"
#include "proto/riak/datatypes.h"
#include "proto/riak/datatypes.pb.h"
#include "proto/riak/listings.pb.h"
#include "proto/riak/merge.pb.h"
#include "proto/riak/objects.pb.h"
#include "proto/riak/properties.pb.h"

namespace kindred::riak_import {
namespace {

using namespace std::chrono_literals;
using riak::Code;

constexpr Duration kCallTimeout = 70s;  // A little over a server's own.

// Riak walks every key that it has to list one bucket, and may say nothing for most of that time.
constexpr std::chrono::milliseconds kListingTimeout = 24h;

// The ways to read a key from Riak, best first. With `notfound_ok=false`, Riak says "not found" as soon as `r` values
// are out of reach, which for a quorum is while one replica may still have the key.
struct ReadAttempt {
  std::uint32_t r;
  bool notfound_ok;
  bool proves_absence;
  std::chrono::milliseconds timeout;
};
constexpr ReadAttempt kReadAttempts[] = {{riak::kQuorumAll, true, true, 5s},
                                         {riak::kQuorumMajority, false, false, 10s},
                                         {riak::kQuorumOne, false, true, 60s}};

// Whether a retry may succeed. Riak's errors have no codes, so this goes by their text.
bool looks_transient(std::string_view message) {
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  return message.starts_with("timeout") || message.starts_with("overload") || says("_val_unsatisfied") ||
         says("insufficient_vnodes") || says("all_nodes_down");
}

template <typename Request>
Request about(const BucketId& bucket) {
  Request request;
  client::set_bucket(request, bucket);
  return request;
}

}  // namespace

Status Peer::list_buckets(const std::string& type, const Names& take) {
  riak::RpbListBucketsReq request;
  if (type != kDefaultType) request.set_type(type);
  request.set_stream(true);
  request.set_timeout(kListingTimeout.count());
  return stream<riak::RpbListBucketsResp>(Code::list_buckets_req, request, [&](const auto& reply) {
    return take({reply.buckets().begin(), reply.buckets().end()});
  });
}

Status Peer::list_keys(const BucketId& bucket, const Names& take) {
  auto request = about<riak::RpbListKeysReq>(bucket);
  request.set_timeout(kListingTimeout.count());
  return stream<riak::RpbListKeysResp>(Code::list_keys_req, request, [&](const auto& reply) {
    return take({reply.keys().begin(), reply.keys().end()});
  });
}

Result<BucketProps> Peer::props(const BucketId& bucket) {
  riak::RpbGetBucketResp reply;
  if (Status got = call(Code::get_bucket_req, about<riak::RpbGetBucketReq>(bucket), reply); !got) return got.error();
  BucketProps props{.allow_mult = reply.props().allow_mult(), .datatype = reply.props().datatype()};
  if (reply.props().has_hll_precision()) props.hll_precision = static_cast<std::uint8_t>(reply.props().hll_precision());
  return props;
}

Status Peer::allow_siblings(const BucketId& bucket) {
  auto request = about<riak::RpbSetBucketReq>(bucket);
  request.mutable_props()->set_allow_mult(true);
  riak::RpbPutResp empty;
  return call(Code::set_bucket_req, request, empty);
}

Result<Stored> Peer::get(const ObjectKey& key) {
  auto request = about<riak::RpbGetReq>(key.bucket);
  request.set_key(key.name);
  request.set_deletedvclock(true);
  riak::RpbGetResp reply;
  if (Status got = read(Code::get_req, request, reply, &riak::RpbGetResp::has_vclock); !got) return got.error();
  Stored stored{.context = reply.vclock()};
  for (riak::RpbContent& content : *reply.mutable_content()) stored.siblings.push_back(riak::take_sibling(content));
  return stored;
}

Result<std::optional<datatypes::Reading>> Peer::fetch_value(const ObjectKey& key) {
  auto request = about<riak::DtFetchReq>(key.bucket);
  request.set_type(key.bucket.type);
  request.set_key(key.name);
  request.set_include_context(false);
  riak::DtFetchResp reply;
  if (Status got = read(Code::dt_fetch_req, request, reply, &riak::DtFetchResp::has_value); !got) return got.error();
  return riak::reading_in(reply);
}

Status Peer::merge(const ObjectKey& key, const Object& object) {
  auto request = about<riak::MergeReq>(key.bucket);
  request.set_key(key.name);
  request.set_format(riak::MergeReq::RECORD_1);
  request.set_apply_ttl(true);
  request.set_object(codec::encode(object));
  request.set_typed_errors(true);
  riak::RpbPutResp empty;
  return call(Code::merge_req, request, empty);
}

template <typename Request, typename Reply>
Status Peer::read(Code code, Request& request, Reply& reply, bool (Reply::*is_found)() const) {
  request.set_notfound_ok(false);
  if (side_ == Side::target) return call(code, request, reply);
  request.set_pr(1);  // Fallbacks alone know nothing of the key.
  request.set_basic_quorum(false);
  Status status = Ok{};
  for (const ReadAttempt& attempt : kReadAttempts) {
    request.set_r(attempt.r);
    request.set_notfound_ok(attempt.notfound_ok);
    request.set_timeout(static_cast<std::uint32_t>(attempt.timeout.count()));
    status = call_once(code, request, reply);
    // Overload and a lost connection may pass, and are no reason to settle for fewer replicas.
    if (!status && (!connection_ || status.error().message.ends_with(R"("overload")"))) {
      status = call(code, request, reply);
    }
    if (status && (attempt.proves_absence || (reply.*is_found)())) return status;
    if (!status && status.error().code != ErrorCode::unavailable) return status;
    if (!connection_) break;
  }
  riak::RpbPutResp empty;
  if (Status alive = call(Code::ping_req, empty, empty); !alive) return alive;
  return Error{ErrorCode::damaged, "the source cannot serve it: " + status.error().message};
}

Status Peer::call_once(Code code, const Message& request, Message& reply) {
  Status sent = send(code, request);
  return sent ? receive(code, reply, kCallTimeout) : sent;
}

Status Peer::call(Code code, const Message& request, Message& reply) {
  for (Duration pause = 100ms;; pause *= 2) {
    Status status = call_once(code, request, reply);
    if (status || status.error().code != ErrorCode::unavailable || pause > 1s) return status;
    std::this_thread::sleep_for(pause);
  }
}

template <typename Reply>
Status Peer::stream(Code code, const Message& request, const std::function<Status(const Reply&)>& take) {
  Status status = send(code, request);
  while (status) {
    Reply reply;
    status = receive(code, reply, kListingTimeout);
    if (status) status = take(reply);
    if (status && reply.done()) return status;
  }
  connection_.reset();  // The rest of the stream may still be on its way.
  return status;
}

Status Peer::send(Code code, const Message& request) {
  if (!connection_ || !connection_->is_quiet()) {
    auto opened = dialer_.open(address_, client::from_now(10s));
    if (!opened && opened.error().code != ErrorCode::timeout) return opened.error();
    if (!opened) return Error{ErrorCode::unavailable, opened.error().message};
    connection_ = *std::move(opened);
  }
  Status sent = connection_->send(code, request, client::from_now(kCallTimeout));
  if (sent) return sent;
  connection_.reset();
  return Error{ErrorCode::unavailable, sent.error().message};
}

// Every request used here is answered by the next code up.
Status Peer::receive(Code request_code, Message& reply, Duration timeout) {
  const Result<riak::Frame> frame = connection_->receive(client::from_now(timeout));
  if (!frame) {
    connection_.reset();
    return Error{ErrorCode::unavailable, frame.error().message};
  }
  const auto body = client::body_of(*frame, static_cast<Code>(static_cast<int>(request_code) + 1));
  if (body && riak::parse(*body, reply)) return Ok{};
  if (frame->code == Code::error_resp) {
    const Error& error = body.error();
    const bool transient =
        client::is_transient(error) || error.code == ErrorCode::disk_full || looks_transient(error.message);
    const ErrorCode lasting = error.message.starts_with("Permission denied") ? ErrorCode::forbidden : error.code;
    return Error{transient ? ErrorCode::unavailable : lasting, address_.text() + " answered " + quote(error.message)};
  }
  connection_.reset();
  return Error{ErrorCode::damaged, address_.text() + " did not answer as Riak does; is that its protobuf port?"};
}

}  // namespace kindred::riak_import
