#pragma once

#include "cli/command.h"

namespace kindred::snapshot {

// `kindred snapshot restore`.
Outcome run_restore(const Arguments& arguments);

}  // namespace kindred::snapshot
