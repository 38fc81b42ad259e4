#include "node/view/shard_context.h"

#include "node/view/view.h"

namespace kindred {

WallTime ShardContext::earliest_time() const { return WallTime(loop.now().time_since_epoch() + view->time.earliest); }
WallTime ShardContext::latest_time() const { return WallTime(loop.now().time_since_epoch() + view->time.latest); }

Duration ShardContext::clock_error() const {
  const WallTime own = loop.wall_time();
  const Duration ahead = own - earliest_time();
  const Duration behind = latest_time() - own;
  return ahead > behind ? ahead : -behind;
}

}  // namespace kindred
