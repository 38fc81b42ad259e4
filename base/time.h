#pragma once

#include <chrono>

namespace kindred {

using Duration = std::chrono::microseconds;

// Never goes back, and means nothing to another process. For timeouts and ages.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Calendar time, which can jump either way. Nothing that keeps data safe may depend on it.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

}  // namespace kindred
