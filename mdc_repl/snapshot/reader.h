#pragma once

#include "mdc_repl/snapshot/catalog.h"
#include "mdc_repl/snapshot/entry.h"
#include "mdc_repl/snapshot/manifest.h"

namespace kindred::snapshot {

// A finished snapshot's folder. It holds one block in memory at a time, and every error names the file at fault.
class Reader {
 public:
  // Checks the manifest and the catalog, but no segment.
  static Result<Reader> open(const std::string& folder);

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  // In order of type, bucket and key, deleted keys included. Damage is found only when it is reached.
  Status for_each(const EntryVisitor& visit) const;

  // Reads every byte and decodes every object. `checked` is called for each.
  Status verify(const std::function<void(const Entry&)>& checked) const;

 private:
  Reader(std::string folder, Manifest manifest) : folder_(std::move(folder)), manifest_(std::move(manifest)) {}

  Status read_entries(const SegmentSeal& segment, const EntryVisitor& visit) const;

  std::string folder_;
  Manifest manifest_;
  Catalog catalog_;
};

}  // namespace kindred::snapshot
