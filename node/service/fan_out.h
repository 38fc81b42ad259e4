#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"

namespace kindred {

// Runs `work` for each index below `count`, a few at a time. After a failure it starts no more, and `done` gets that
// failure once the rest have ended.
void fan_out(std::size_t count, std::function<void(std::size_t index, Callback<Ok> ended)> work, Callback<Ok> done);

}  // namespace kindred
