#pragma once

#include "mdc_repl/snapshot/restore.h"

namespace kindred::snapshot {

// Opens a snapshot and checks every byte of it, showing progress.
Result<Verified> open_verified(const std::string& path, const Scope& scope = {});

}  // namespace kindred::snapshot
