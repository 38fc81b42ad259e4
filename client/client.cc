#include "client/client.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "client/detail/cluster_clock.h"
#include "client/detail/transport.h"
#include "proto/riak/chat.pb.h"
#include "proto/riak/content.h"
#include "proto/riak/jobs.pb.h"
#include "proto/riak/objects.pb.h"
#include "proto/riak/properties.pb.h"
#include "proto/riak/queries.pb.h"

namespace kindred::client {
namespace {

using riak::Code;

// Fills in what every request has, and frames it.
template <typename Message>
std::string frame(Code code, Message& message, const BucketId& bucket, Instant deadline) {
  set_bucket(message, bucket);
  message.set_typed_errors(true);
  if constexpr (requires { message.timeout(); }) message.set_timeout(std::max(millis_until(deadline), 1));
  std::string bytes;
  riak::append_frame(bytes, code, message);
  return bytes;
}

template <typename Message>
Result<Message> parsed(const Result<std::string>& body) {
  if (!body) return body.error();
  Message message;
  if (!riak::parse(*body, message)) return Error{ErrorCode::damaged, "a node's reply is malformed"};
  return message;
}

Status acknowledged(const Result<std::string>& body) { return body ? Status(Ok{}) : Status(body.error()); }

Call call_for(const Get& request, Instant deadline) {
  riak::RpbGetReq message;
  message.set_key(request.key.name);
  message.set_deletedvclock(true);
  message.set_report_partial(true);
  message.set_keep_siblings(request.keep_siblings);
  if (request.r) message.set_r(*request.r);
  if (request.majority) message.set_pr(riak::kQuorumMajority);
  if (request.all_owners) {
    message.set_r(riak::kQuorumAll);
    message.set_pr(riak::kQuorumAll);
  }
  return {frame(Code::get_req, message, request.key.bucket, deadline), Code::get_resp, request.key,
          request.all_owners ? Retry::if_unseen : Retry::always};
}

Call call_for(Store request, Instant deadline) {
  riak::RpbPutReq message;
  message.set_key(request.key.name);
  riak::fill_message(*message.mutable_content(), std::move(request.content));
  if (!request.context.empty()) message.set_vclock(std::move(request.context));
  if (request.w) {
    message.set_w(*request.w);
    message.set_dw(*request.w);
  }
  if (request.ttl) message.set_ttl(std::clamp<std::int64_t>(request.ttl->count(), 0, UINT32_MAX));
  message.set_keep_siblings(request.keep_siblings);
  message.set_keep_tombstones(request.keep_tombstones);
  if (request.if_absent) message.set_if_none_match(true);
  if (!request.document_kind.empty()) message.set_document_kind(std::move(request.document_kind));
  if (request.majority) message.set_pw(riak::kQuorumMajority);
  return {frame(Code::put_req, message, request.key.bucket, deadline), Code::put_resp, request.key,
          request.repeatable ? Retry::always : Retry::if_unseen};
}

Call call_for(const Remove& request, Instant deadline) {
  riak::RpbDelReq message;
  message.set_key(request.key.name);
  if (!request.context.empty()) message.set_vclock(request.context);
  if (request.w) {
    message.set_w(*request.w);
    message.set_dw(*request.w);
  }
  message.set_keep_siblings(request.keep_siblings);
  return {frame(Code::del_req, message, request.key.bucket, deadline), Code::del_resp, request.key,
          request.context.empty() ? Retry::if_unseen : Retry::always};
}

template <typename Request>
std::vector<Status> write_each(Transport& transport, std::vector<Request> requests, Instant deadline) {
  std::vector<Call> calls;
  calls.reserve(requests.size());
  for (Request& request : requests) calls.push_back(call_for(std::move(request), deadline));
  std::vector<Status> outcomes;
  for (const auto& body : transport.call_all(calls, deadline)) outcomes.push_back(acknowledged(body));
  return outcomes;
}

Fetched take_fetched(riak::RpbGetResp& reply) {
  Fetched fetched{.context = reply.vclock(), .partial = reply.partial()};
  for (riak::RpbContent& content : *reply.mutable_content()) fetched.siblings.push_back(riak::take_sibling(content));
  return fetched;
}

Result<Fetched> fetched_from(const Result<std::string>& body) {
  auto reply = parsed<riak::RpbGetResp>(body);
  if (!reply) return reply.error();
  return take_fetched(*reply);
}

}  // namespace

Client::Client(ClientOptions options)
    : timeout_(options.timeout),
      transport_(std::make_unique<Transport>(options)),
      clock_(std::make_unique<ClusterClock>(*transport_, options.refresh_interval)),
      queue_(std::make_unique<ThreadPool>("kindred-client", options.threads, options.max_queued)) {}

Client::~Client() { queue_->finish(); }

Result<Fetched> Client::get(const Get& request, Deadline deadline) {
  const Instant due = resolve(deadline);
  return fetched_from(transport_->call(call_for(request, due), due));
}

std::vector<Result<Fetched>> Client::get(std::span<const Get> requests, Deadline deadline) {
  const Instant due = resolve(deadline);
  std::vector<Call> calls;
  for (const Get& request : requests) calls.push_back(call_for(request, due));
  std::vector<Result<Fetched>> answers;
  for (const auto& body : transport_->call_all(calls, due)) answers.push_back(fetched_from(body));
  return answers;
}

Status Client::put(Store request, Deadline deadline) {
  const Instant due = resolve(deadline);
  return acknowledged(transport_->call(call_for(std::move(request), due), due));
}

Status Client::remove(const Remove& request, Deadline deadline) {
  const Instant due = resolve(deadline);
  return acknowledged(transport_->call(call_for(request, due), due));
}

std::vector<Status> Client::put_all(std::vector<Store> requests, Deadline deadline) {
  return write_each(*transport_, std::move(requests), resolve(deadline));
}

std::vector<Status> Client::remove_all(std::vector<Remove> requests, Deadline deadline) {
  return write_each(*transport_, std::move(requests), resolve(deadline));
}

Result<RangePage> Client::range(const Range& request, Deadline deadline) {
  const Instant due = resolve(deadline);
  riak::RangeReq message;
  if (request.first) message.set_first(*request.first);
  if (request.last) message.set_last(*request.last);
  if (request.after) message.set_after(*request.after);
  message.set_backwards(request.backwards);
  message.set_limit(request.limit);
  if (request.r) message.set_r(*request.r);
  message.set_keep_siblings(request.keep_siblings);
  Call call{frame(Code::range_req, message, request.bucket, due), Code::range_resp};
  if (request.first) call.key = ObjectKey{request.bucket, *request.first};
  auto reply = parsed<riak::RangeResp>(transport_->call(call, due));
  if (!reply) return reply.error();
  RangePage page{.more = reply->more()};
  if (reply->has_retained_from()) page.retained_from = WallTime(Duration(reply->retained_from()));
  for (auto& row : *reply->mutable_objects()) page.rows.push_back({row.key(), take_fetched(*row.mutable_object())});
  return page;
}

Result<std::string> Client::submit(Job job, Deadline deadline) {
  Call call{.reply_code = Code::job_resp, .retry = job.idempotency_key.empty() ? Retry::if_unseen : Retry::always};
  riak::JobReq message;
  message.set_destination(std::move(job.destination));
  message.set_source(std::move(job.source));
  message.set_payload(std::move(job.payload));
  message.set_content_type(std::move(job.content_type));
  message.set_idempotency_key(std::move(job.idempotency_key));
  message.set_typed_errors(true);
  riak::append_frame(call.frame, Code::job_req, message);
  const auto reply = parsed<riak::JobResp>(transport_->call(call, resolve(deadline)));
  if (!reply) return reply.error();
  return reply->id();
}

Result<BucketProperties> Client::properties(const BucketId& bucket, Deadline deadline) {
  const Instant due = resolve(deadline);
  riak::RpbGetBucketReq message;
  message.set_with_others(true);
  const Call call{frame(Code::get_bucket_req, message, bucket, due), Code::get_bucket_resp};
  const auto reply = parsed<riak::RpbGetBucketResp>(transport_->call(call, due));
  if (!reply) return reply.error();
  BucketProperties properties{reply->props().n_val(), reply->props().allow_mult()};
  for (const riak::RpbPair& other : reply->props().others()) properties.others[other.key()] = other.value();
  return properties;
}

Status Client::set_properties(const BucketId& bucket, const BucketProperties& changes, Deadline deadline) {
  const Instant due = resolve(deadline);
  riak::RpbSetBucketReq message;
  riak::RpbBucketProps& properties = *message.mutable_props();
  if (changes.n_val) properties.set_n_val(*changes.n_val);
  if (changes.allow_mult) properties.set_allow_mult(*changes.allow_mult);
  for (const auto& [name, value] : changes.others) {
    riak::RpbPair& other = *properties.add_others();
    other.set_key(name);
    other.set_value(value);
  }
  const Call call{frame(Code::set_bucket_req, message, bucket, due), Code::set_bucket_resp};
  return acknowledged(transport_->call(call, due));
}

Status Client::document_bucket(const BucketId& bucket, std::string_view kind, bool create, Deadline deadline) {
  const Instant due = resolve(deadline);
  riak::DocumentBucketReq message;
  message.set_document_kind(std::string(kind));
  message.set_create(create);
  const Call call{frame(Code::document_bucket_req, message, bucket, due), Code::document_bucket_resp};
  return acknowledged(transport_->call(call, due));
}

Result<ClusterTime> Client::time(Deadline deadline) { return clock_->read(resolve(deadline)); }

bool Client::enqueue(std::function<void()> task) { return queue_->add(std::move(task)); }

}  // namespace kindred::client
