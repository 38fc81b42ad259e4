#pragma once

#include "mdc_repl/snapshot/reader.h"
#include "mdc_repl/snapshot/snapshot_folder.h"

namespace kindred::snapshot {

struct Spared {
  std::string path;
  std::string reason;
};

struct Pruning {
  std::vector<std::string> deleted;
  std::vector<Spared> spared;  // Old enough to go, but found in this run to be needed or unreadable.
};

// Deletes old snapshots of the cluster that `newest` is of. It keeps the latest `keep`, the latest `keep` that are
// complete, and the last from before each bucket's first, largest and latest mass loss. A folder that was renamed, or
// whose manifest or catalog cannot be read, is neither counted nor deleted.
Result<Pruning> prune(SnapshotFolder& folder, const Reader& newest, std::uint64_t keep);

// Why pruning keeps this snapshot however old it is. Empty if it does not.
[[nodiscard]] std::string why_kept(const std::string& path);

}  // namespace kindred::snapshot
