#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace kindred {

// Reads a TOML file whose keys are `flags` without their leading dashes, and sets those that `arguments` was not
// given. An underscore in a key counts as a dash, and an array as a list with commas. An unknown key is an error.
Status add_config_file(const std::string& path, const std::vector<Option>& flags, Arguments& arguments);

}  // namespace kindred
