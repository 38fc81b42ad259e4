#pragma once

#include "api/listener/routes.h"

namespace kindred::delivery {

// Submitting jobs by either protocol, and /admin/deliveries. They need a Delivery in the node.
void add_routes(Routes& routes);

// One for each file of handlers.
void add_admin_routes(http::Router& routes);

}  // namespace kindred::delivery
