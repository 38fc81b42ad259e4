#include "node/api/routes.h"

namespace kindred {

Routes standard_routes() {
  Routes routes;
  http::add_object_routes(routes.http);
  http::add_bucket_routes(routes.http);
  http::add_datatype_routes(routes.http);
  http::add_index_routes(routes.http);
  http::add_link_routes(routes.http);
  http::add_mapreduce_routes(routes.http);
  http::add_front_routes(routes.http);
  http::add_type_routes(routes.http);

  pb::add_connection_messages(routes.pb);
  pb::add_cluster_map_messages(routes.pb);
  pb::add_object_messages(routes.pb);
  pb::add_datatype_messages(routes.pb);
  pb::add_property_messages(routes.pb);
  pb::add_listing_messages(routes.pb);
  pb::add_merge_messages(routes.pb);
  pb::add_index_messages(routes.pb);
  pb::add_mapreduce_messages(routes.pb);
  return routes;
}

}  // namespace kindred
