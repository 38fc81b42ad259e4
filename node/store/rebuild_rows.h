#pragma once

#include "node/db/options.h"

namespace kindred {

// The options of a store's database that follow from its rows. With them, a damaged index is made again from the log.
// The summaries then show whether each arc has come back exactly, and StoreState::doubtful names those that have not.
[[nodiscard]] DatabaseOptions store_database(std::string path, std::uint64_t memory_bytes);

}  // namespace kindred
