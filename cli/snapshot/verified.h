#pragma once

#include "mdc_repl/snapshot/reader.h"

namespace kindred::snapshot {

struct Verified {
  Reader reader;
  std::uint64_t keys = 0;    // In the scope, deleted ones included.
  std::uint64_t values = 0;  // Keys that were not deleted, though they may have expired.
};

// Opens a snapshot and checks every byte of it, showing progress.
Result<Verified> open_verified(const std::string& path, const Scope& scope = {});

}  // namespace kindred::snapshot
