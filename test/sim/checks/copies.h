#pragma once

#include <map>

#include "crdt/object.h"
#include "ring/key.h"
#include "test/sim/world/machine.h"

// Looks at what a running node has committed. It sends no message and reports no damage, so looking repairs nothing.
namespace kindred::sim {

// Fails if a store cannot be read, as when it is damaged.
Result<std::map<ObjectKey, Object>> copies_on(Machine& machine);

// With no siblings if the node has none. Throws Failure if a store cannot be read.
Object copy_on(Machine& machine, const ObjectKey& key);

// The same, merged over several machines. It fails if one cannot read its store.
Result<Object> merged_copies(const std::vector<Machine*>& machines, const ObjectKey& key);

}  // namespace kindred::sim
