#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "mdc_repl/snapshot/manifest.h"

namespace kindred::snapshot {

struct ListedSnapshot {
  std::string path;
  Result<Manifest> manifest;
};

// The folders in `folder` that have a manifest, by name and so oldest first. Unfinished snapshots are left out.
Result<std::vector<ListedSnapshot>> list_snapshots(const std::string& folder);

// The paths in `folder` that are named as snapshots are when they are made, oldest first.
Result<std::vector<std::string>> dated_folders(const std::string& folder);

// A folder of snapshots, held by one writer at a time. A snapshot has a hidden name until it is complete, and again
// while it is being deleted.
class SnapshotFolder {
 public:
  // Makes the folder if need be, and clears away what interrupted writers left in it.
  static Result<SnapshotFolder> lock(const std::string& folder);

  // Makes the empty, hidden folder for a snapshot that begins now, and gives its id. That is later than every other
  // in the folder, whatever the clock says.
  Result<std::string> begin(WallTime now);
  [[nodiscard]] std::string unfinished_path(const std::string& id) const;

  // Renames the finished snapshot from its hidden name to its id, durably. Returns its path.
  Result<std::string> publish(const std::string& id);

  Status clear_unfinished();

  Status remove(const std::string& id);

  [[nodiscard]] const std::string& path() const { return folder_.path(); }

 private:
  explicit SnapshotFolder(File folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string path_of(const std::string& name) const;
  Status rename(const std::string& from, const std::string& to);

  File folder_;
};

}  // namespace kindred::snapshot
