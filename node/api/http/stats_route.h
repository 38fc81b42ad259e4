#pragma once

#include <memory>
#include <span>

#include "node/api/http/router.h"

namespace kindred::http {

// GET /stats, under the names that Riak's monitoring reads. It adds up the figures of every shard's service.
void add_stats_route(Router& routes, std::span<const std::unique_ptr<Service>> services);

}  // namespace kindred::http
