#pragma once

#include "api/http/router.h"
#include "mdc_repl/replication/replication.h"

namespace kindred {

// Adds /admin/replication and the routes below it.
void add_replication_routes(http::Router& routes, Node& node, replication::Replication& links);

}  // namespace kindred
