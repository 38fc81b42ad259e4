#pragma once

#include "node/api/http/router.h"
#include "node/api/pb/router.h"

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

// One for each file of handlers.
namespace http {
void add_type_routes(Router& routes);
void add_bucket_routes(Router& routes);
void add_cluster_routes(Router& routes, Node& node);  // Not in standard_routes(), which needs no node.
void add_datatype_routes(Router& routes);
void add_front_routes(Router& routes);
void add_index_routes(Router& routes);
void add_link_routes(Router& routes);
void add_mapreduce_routes(Router& routes);
void add_object_routes(Router& routes);
void add_user_routes(Router& routes);
}  // namespace http

namespace pb {
void add_cluster_map_messages(Router& messages);
void add_connection_messages(Router& messages);
void add_datatype_messages(Router& messages);
void add_index_messages(Router& messages);
void add_listing_messages(Router& messages);
void add_mapreduce_messages(Router& messages);
void add_merge_messages(Router& messages);
void add_object_messages(Router& messages);
void add_property_messages(Router& messages);
}  // namespace pb

}  // namespace kindred
