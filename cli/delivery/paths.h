#pragma once

#include <string>

namespace kindred {

// Where a node's HTTP API has that destination.
[[nodiscard]] std::string destination_path(const std::string& name);

}  // namespace kindred
