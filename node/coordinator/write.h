#pragma once

#include "base/result.h"
#include "node/coordinator/context.h"
#include "node/coordinator/requests.h"

namespace kindred {

// One quorum write, on the shard that holds the key's arc. The local replica applies it, and the whole object goes
// to the other owners or their stand-ins. Owners that do not get it are left a hint. While arcs move, the quorum
// is needed under both placements.
void write_here(CoordinatorContext& context, WriteRequest request, Callback<WriteResult> done);

struct AppliedWrite;

// The second half of that, for a write that the replica has applied in this task.
void replicate(CoordinatorContext& context, WriteRequest request, AppliedWrite applied, Callback<WriteResult> done);

}  // namespace kindred
