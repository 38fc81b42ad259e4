#pragma once

#include "api/pb/router.h"

// One for each file of handlers.
namespace kindred::pb {

void add_cluster_map_messages(Router& messages);
void add_connection_messages(Router& messages);
void add_datatype_messages(Router& messages);
void add_batch_messages(Router& messages);
void add_index_messages(Router& messages);
void add_listing_messages(Router& messages);
void add_mapreduce_messages(Router& messages);
void add_merge_messages(Router& messages);
void add_object_messages(Router& messages);
void add_property_messages(Router& messages);

}  // namespace kindred::pb
