#pragma once

#include <string>

#include "cli/command.h"

namespace kindred {

// `kindred import FILE`, where the path - is stdin. It reads --type, --bucket, --overwrite and --revive-deleted.
Outcome import_file(const std::string& path, const Arguments& arguments);

}  // namespace kindred
