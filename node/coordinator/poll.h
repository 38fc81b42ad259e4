#pragma once

#include "node/replica/messages.h"
#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"

namespace kindred {

struct Poll {
  bool granted = false;  // Otherwise an owner said no, or the configuration changed, and another poll may do better.
  Object held;           // The merge of what those that answered held before they voted.
};

// Asks a key's owners to vote, and ends as soon as the outcome is known. It needs a majority of them, and while arcs
// move also one of the other placement's. Nobody stands in, and an owner that is refilling does not count. It fails if
// too few can answer.
Async<Poll> poll_owners(ShardContext& shard, VoteOnClaim request, Instant deadline);

}  // namespace kindred
