#pragma once

#include "base/result.h"
#include "node/service/admission_quota.h"
#include "node/view/shard_context.h"

namespace kindred {

class Coordinator;

// Refuses clients' requests while they come faster than they can be served.
//
// It measures the waiting with a probe that goes the way of a request and touches no disk: a timer, which waits among
// the sockets that are ready, and then a ping to the member that answers first. So neither a slow disk nor one slow
// member makes it refuse anything.
class LoadShedder {
 public:
  LoadShedder(ShardContext& shard, const Coordinator& coordinator);

  // To be called once for each request, before any work on it. The error is ErrorCode::overload.
  Status admit();

 private:
  void begin_round();
  void ping(Duration timer_wait);
  void end_round(Duration waited);

  ShardContext& shard_;
  const Coordinator& coordinator_;
  AdmissionQuota quota_;
  bool probing_ = false;
  Duration quickest_ping_ = Duration::max();  // What the network takes, which is no waiting.
};

}  // namespace kindred
