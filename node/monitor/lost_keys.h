#pragma once

#include <map>
#include <set>
#include <string>

#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"
#include "ring/key.h"

// Lists the keys that have lost a value to disk damage, over the whole cluster.
namespace kindred {

class Store;

struct LostKeys {
  std::map<ObjectKey, std::set<std::string>> keys;  // With the members whose copy is lost.
  std::set<std::string> skipped;                    // Members that are down or did not answer.
  bool more = false;                                // A shard has too many to list them all.
};

// Makes this shard answer survey_lost_keys().
void serve_lost_keys(ShardContext& shard, Store& store);

Async<LostKeys> survey_lost_keys(ShardContext& shard);

}  // namespace kindred
