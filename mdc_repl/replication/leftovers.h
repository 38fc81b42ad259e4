#pragma once

#include "mdc_repl/replication/intake.h"

// Leftovers are values that a source wrote and has since deleted, but that its destination still holds, because the
// tombstones were removed while the two were not linked. A comparison cannot push what the source no longer has, so the
// source asks for them, and deletes them again.
namespace kindred::replication {

// Makes a destination's shard name its possible leftovers. It tells a source only of that source's own writes.
void serve_leftovers(LinkedClusters& clusters, Store& store);

// Gives whether the arc needs no further look: it has no leftovers, or none can exist.
Async<bool> delete_leftovers(LinkedClusters& clusters, Store& store, Intake& intake, Target owner, ArcScope scope);

}  // namespace kindred::replication
