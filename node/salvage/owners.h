#pragma once

#include "crdt/object.h"
#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"
#include "ring/key.h"

// What salvage asks of a key's owners. During a move, those are the old and the new ones.
namespace kindred {

// The merge of their copies. If one of them has just the siblings of `old`, it gives `old` and fetches no value.
// Otherwise it fails unless all of them answer.
Async<Object> read_from_owners(ShardContext& shard, ObjectKey key, const Object& old);

// Merges the object into this node's own copy, which is a stray if the node is no owner. Answers once that is fsynced.
Async<Ok> merge_here(ShardContext& shard, ObjectKey key, const Object& object);

// The same at every owner that is up, with hints for the others.
Async<Ok> merge_at_owners(ShardContext& shard, ObjectKey key, const Object& object);

}  // namespace kindred
