#pragma once

#include <functional>
#include <string>

namespace kindred {

// Stores a row, in a running database or in an index that is being rebuilt.
using PutRow = std::function<void(std::string name, std::string value)>;

}  // namespace kindred
