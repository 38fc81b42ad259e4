#pragma once

#include "api/monitor/routes.h"
#include "mdc_repl/replication/replication.h"

namespace kindred {

// Puts the links to and from other clusters into status and metrics.
[[nodiscard]] http::Reporter replication_reporter(replication::Replication& links);

}  // namespace kindred
