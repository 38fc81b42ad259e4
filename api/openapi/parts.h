#pragma once

#include <string_view>
#include <vector>

namespace kindred::openapi {

// The JSON files of this folder, which CMake puts into the program.
[[nodiscard]] std::vector<std::string_view> part_files();

}  // namespace kindred::openapi
