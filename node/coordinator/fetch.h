#pragma once

#include "base/result.h"
#include "node/coordinator/requests.h"
#include "node/runtime/shard_context.h"

namespace kindred {

// One quorum read. It takes the value from one replica and digests from the others, fetches and merges whatever
// differs before it answers, and afterwards repairs the owners that were behind.
void fetch(ShardContext& shard, ObjectKey key, const ReadQuorum& quorum, Instant deadline, Callback<ReadResult> done);

}  // namespace kindred
