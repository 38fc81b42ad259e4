#pragma once

#include <optional>
#include <set>

#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/entry.h"
#include "mdc_repl/snapshot/manifest.h"

namespace kindred::snapshot {

// Fills an empty folder with a snapshot's files. After an error it must not be used again.
class Writer {
 public:
  Writer(std::string folder, std::string id, bool behind = false)
      : folder_(std::move(folder)), manifest_{.id = std::move(id), .behind = behind} {}

  Status add(const Entry& entry);

  // Writes the manifest once all else is on disk.
  Status finish(const Catalog& catalog, const Gaps& gaps);

 private:
  Status end_block();
  Status end_segment();
  Status write_catalog(const Catalog& catalog);

  std::string folder_;
  Manifest manifest_;
  std::optional<SegmentWriter> segment_;
  std::string block_;
};

}  // namespace kindred::snapshot
