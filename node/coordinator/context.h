#pragma once

#include "node/coordinator/claims.h"
#include "node/coordinator/costly_writes.h"
#include "node/coordinator/hedge.h"
#include "node/view/shard_context.h"

namespace kindred {

class Replica;

// What the reads and writes that one shard coordinates have in common.
struct CoordinatorContext {
  ShardContext& shard;
  Replica* replica;  // Null on a shard that holds no arcs.
  Hedge hedge{shard.loop};
  std::size_t under_way = 0;
  CostlyWrites costly_writes{*this};
  Claims claims{*this};
};

}  // namespace kindred
