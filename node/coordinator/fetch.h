#pragma once

#include "base/result.h"
#include "node/coordinator/context.h"
#include "node/coordinator/requests.h"

namespace kindred {

// One quorum read. It takes the value from one replica and digests from others, fetches and merges whatever differs
// before it answers, and afterwards repairs the owners that were behind. It answers with a lost sibling only
// when every owner or stand-in has been heard, and none has its content.
void fetch(CoordinatorContext& context, ObjectKey key, const ReadQuorum& quorum, Instant deadline,
           Callback<ReadResult> done);

}  // namespace kindred
