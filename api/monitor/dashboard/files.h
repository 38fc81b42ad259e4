#pragma once

#include <string_view>

// The files of this folder, which CMake puts into the program.
namespace kindred::http {

extern const std::string_view kDashboardPage;  // With an empty style element and an empty script element.
extern const std::string_view kDashboardStyle;
extern const std::string_view kDashboardScript;

}  // namespace kindred::http
