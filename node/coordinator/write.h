#pragma once

#include "base/result.h"
#include "node/coordinator/requests.h"
#include "node/runtime/shard_context.h"

namespace kindred {

class Replica;

// One quorum write, on the shard that holds the key's arc. The local replica applies it, and the whole object goes
// to the other owners or their stand-ins. Owners that do not get it are left a hint. While arcs move, the quorum
// is needed under both placements.
void write_here(ShardContext& shard, Replica& replica, WriteRequest request, Callback<WriteResult> done);

}  // namespace kindred
