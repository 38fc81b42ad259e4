#pragma once

#include "mdc_repl/replication/replication.h"
#include "node/api/http/router.h"

namespace kindred {

// Adds /admin/replication, and /admin/status, which tells of both the node and its links.
void add_replication_routes(http::Router& routes, Node& node, replication::Replication& links);

}  // namespace kindred
