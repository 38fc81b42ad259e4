#pragma once

#include "api/http/router.h"

namespace kindred::snapshot {

// The routes through which snapshots, restores, exports and imports read and write a cluster.
void add_bulk_routes(http::Router& routes);

}  // namespace kindred::snapshot
