#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "mdc_repl/snapshot/manifest.h"

namespace kindred::snapshot {

struct Shelved {
  std::string path;
  Result<Manifest> manifest;
};

// The folders in `folder` that have a manifest, by name and so oldest first. Unfinished snapshots are left out.
Result<std::vector<Shelved>> list_snapshots(const std::string& folder);

// A folder of snapshots, held by one writer at a time. A snapshot has a hidden name until it is complete, and again
// while it is being deleted.
class Shelf {
 public:
  // Makes the folder if need be, and clears away what interrupted writers left in it.
  static Result<Shelf> lock(const std::string& folder);

  // Makes the empty, hidden folder for a snapshot that begins now, and gives its id.
  Result<std::string> begin(WallTime now);
  [[nodiscard]] std::string unfinished_path(const std::string& id) const;

  // Gives it its name, durably. Returns its path.
  Result<std::string> publish(const std::string& id);

  Status clear_unfinished();

  // Keeps `newest` and the latest `keep` - 1 others of its cluster's name. A folder that was renamed, or whose
  // manifest cannot be read, is neither counted nor deleted. Returns the paths of those that went.
  Result<std::vector<std::string>> prune(const Manifest& newest, std::uint64_t keep);

 private:
  explicit Shelf(File folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string path_of(const std::string& name) const;
  Status rename(const std::string& from, const std::string& to);

  File folder_;
};

}  // namespace kindred::snapshot
