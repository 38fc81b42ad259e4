#pragma once

#include "api/monitor/routes.h"

namespace kindred::delivery {

// Puts the destinations into status and metrics. With none it sends no message and adds nothing.
[[nodiscard]] http::Reporter reporter(Node& node);

}  // namespace kindred::delivery
