#pragma once

#include "api/http/routes.h"
#include "api/pb/routes.h"

namespace kindred {

// Everything that the two client ports answer.
struct Routes {
  http::Router http;
  pb::Router pb;
};

// The node's own. Layers above it add theirs before they listen.
[[nodiscard]] Routes standard_routes();

// Adds GET /admin/routes, which says what each route and message demands. `routes` must not move afterwards.
void add_list_of_routes(Routes& routes);

}  // namespace kindred
