#include "client/detail/cluster_clock.h"

#include <algorithm>

#include "client/detail/transport.h"
#include "proto/riak/chat.pb.h"

namespace kindred::client {
namespace {

constexpr Duration kLongestClockRefresh = std::chrono::milliseconds(250);

}  // namespace

Result<ClusterTime> ClusterClock::read(Instant deadline) {
  std::unique_lock lock(mutex_);
  if (!last_ || from_now() >= refresh_due_) {
    refresh_due_ = from_now(refresh_interval_);
    if (last_) deadline = std::min(deadline, from_now(kLongestClockRefresh));
    lock.unlock();
    const Result<Reading> fresh = ask(deadline);
    lock.lock();
    if (fresh) last_ = *fresh;
    if (!last_) return fresh.error();
  }
  const Duration since = from_now() - last_->taken;
  return ClusterTime{last_->time.earliest + since, last_->time.latest + since};
}

// Counted from the reply's arrival, so that it is never ahead of the cluster.
Result<ClusterClock::Reading> ClusterClock::ask(Instant deadline) {
  Call call{.reply_code = riak::Code::time_resp};
  riak::append_frame(call.frame, riak::Code::time_req);
  const Result<std::string> body = transport_.call(call, deadline);
  if (!body) return body.error();
  riak::TimeResp reply;
  if (!riak::parse(*body, reply) || !reply.has_earliest() || !reply.has_latest()) {
    return Error{ErrorCode::damaged, "a node's reply does not hold the time"};
  }
  return Reading{{WallTime(Duration(reply.earliest())), WallTime(Duration(reply.latest()))}, from_now()};
}

}  // namespace kindred::client
