#pragma once

#include "base/json.h"
#include "cli/command.h"

// The arguments of `delivery add`.
namespace kindred {

[[nodiscard]] std::vector<Option> definition_options();

// The body of the request. It holds only what was given, so that the rest of an existing definition stays.
Result<Json> definition_in(const Arguments& arguments);

}  // namespace kindred
