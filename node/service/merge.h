#pragma once

#include "base/result.h"
#include "crdt/object.h"
#include "ring/key.h"

namespace kindred {

class Service;

// Merges versions that were written elsewhere, with the bucket's write quorum. Each must be one that a client could
// have stored. With `apply_ttl`, they expire as if they had been written here at their own times.
void merge_object(Service& service, ObjectKey key, Object object, bool apply_ttl, Callback<Ok> done);

}  // namespace kindred
