#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "node/view/config.h"
#include "node/view/settings.h"
#include "node/view/shard_context.h"

// How any shard changes what the whole cluster knows. Each call succeeds once every reachable member has the change
// on disk and in the view of each of its shards.
namespace kindred {

// If the changes alter how many copies a bucket should have, this also waits up to two seconds for that move.
void change_settings(ShardContext& shard, std::vector<SettingChange> changes, Callback<Ok> done);

// Needs a majority of the members. ErrorCode::conflict if the type exists.
void create_bucket_type(ShardContext& shard, std::string name, BucketType type, std::uint32_t copies,
                        Callback<Ok> done);

// Needs a majority of the members. It does not look at the type's keys.
void delete_bucket_type(ShardContext& shard, std::string name, Callback<Ok> done);

}  // namespace kindred
