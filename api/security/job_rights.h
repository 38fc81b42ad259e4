#pragma once

#include "api/access.h"
#include "node/service/mapreduce_job.h"

namespace kindred {

// A job lists the bucket that it queries, and reads those whose keys it names or whose values it maps.
Result<Rights> rights_for_job(std::string_view content_type, std::string_view request);

}  // namespace kindred
