#pragma once

#include "mdc_repl/replication/replication.h"
#include "node/api/http/router.h"

namespace kindred {

// Adds /admin/replication and the routes below it.
void add_replication_routes(http::Router& routes, Node& node, replication::Replication& links);

}  // namespace kindred
