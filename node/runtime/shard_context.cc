#include "node/runtime/shard_context.h"

#include "node/cluster/view.h"

namespace kindred {

WallTime ShardContext::earliest_time() const { return WallTime(loop.now().time_since_epoch() + view->time.earliest); }
WallTime ShardContext::latest_time() const { return WallTime(loop.now().time_since_epoch() + view->time.latest); }

}  // namespace kindred
