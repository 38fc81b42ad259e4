#pragma once

#include <memory>
#include <string>

#include "node/runtime/log.h"

namespace kindred {

enum class LogFormat {
  text,
  json,  // One object on each line, with `time`, `node`, `level` and `message`.
};

// Writes timed lines that carry the node's name, and leaves out those below `threshold`.
[[nodiscard]] std::unique_ptr<Log> make_stderr_log(const std::string& node_name, LogLevel threshold,
                                                   LogFormat format = LogFormat::text);

}  // namespace kindred
