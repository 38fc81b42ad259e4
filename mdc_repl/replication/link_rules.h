#pragma once

#include "node/peer/links.h"

namespace kindred::replication {

// How links to other clusters differ from those between members: each envelope has a frame of its own and a
// compressed body, and a cluster that is not trusted as a source can write nothing.
[[nodiscard]] LinkRules rules_between_clusters();

}  // namespace kindred::replication
