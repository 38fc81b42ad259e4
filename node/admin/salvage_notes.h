#pragma once

#include "node/admin/status.h"

namespace kindred {

// Says what is being salvaged, what is quarantined and what may be lost, and what to do about each.
void add_salvage_notes(ClusterStatus& status);

}  // namespace kindred
