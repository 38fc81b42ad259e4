#pragma once

#include <memory>
#include <string>

#include "node/runtime/log.h"

namespace kindred {

// Writes timed lines that carry the node's name, and leaves out those below `threshold`.
[[nodiscard]] std::unique_ptr<Log> make_stderr_log(const std::string& node_name, LogLevel threshold);

}  // namespace kindred
