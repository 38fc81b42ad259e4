#pragma once

#include <string>

#include "cli/command.h"

namespace kindred {

// `kindred import FILE`, where the path - is stdin. It reads --type, --bucket and --overwrite.
Outcome import_file(const std::string& path, const Arguments& arguments);

}  // namespace kindred
