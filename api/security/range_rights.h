#pragma once

#include "api/access.h"
#include "ring/key.h"

namespace kindred {

// For a request that finds keys of a bucket by itself, and then reads or deletes them.
[[nodiscard]] inline Rights rights_to_list_and(Access access, const BucketId& bucket) {
  return {{Access::list, bucket.type, bucket.name}, {access, bucket.type, bucket.name}};
}

}  // namespace kindred
