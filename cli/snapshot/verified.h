#pragma once

#include "mdc_repl/snapshot/restore.h"

namespace kindred::snapshot {

// Opens a snapshot and checks every byte of it, showing progress.
Result<Verified> open_verified(const std::string& path, const Scope& scope = {});

// Names on stderr a key that has lost a value to disk damage.
void warn_of_lost_value(const ObjectKey& key);

// Does that for each such key of the snapshot that is in the scope.
Status warn_of_lost_values(const Reader& snapshot, const Scope& scope = {});

// The error with which a command ends that has written all but the lost values of this many keys.
[[nodiscard]] Error partial_for_lost_values(std::string_view what, std::uint64_t keys);

}  // namespace kindred::snapshot
