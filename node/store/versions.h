#pragma once

#include <vector>

#include "node/store/store.h"

// Reads a store's table of versions, which tells what it holds of an arc without reading any object.
namespace kindred {

struct KeyVersion {
  ObjectKey key;
  VersionValue version;
};

struct VersionPage {
  std::vector<KeyVersion> versions;  // In order of their keys' hashes.
  std::optional<std::string> next;   // Where the next page starts. Empty on the last.
};

// `start` is empty for the first page.
Async<VersionPage> read_versions(Store& store, Arc arc, const std::string& start);

// The `start` of a page that follows this key.
[[nodiscard]] std::string position_after(const ObjectKey& key);

// Hands `visit` each page of the arc in turn.
Async<Ok> for_each_version_page(Store& store, Arc arc, std::function<Async<Ok>(std::vector<KeyVersion>)> visit);

// A version without its key's name.
struct VersionId {
  std::uint64_t key_hash = 0;
  std::uint64_t digest = 0;
};

// The positions in `offered`, which is in order of hash, of the versions that the store does not hold.
Async<std::vector<std::uint32_t>> find_lacking(Store& store, Arc arc, std::vector<VersionId> offered);

}  // namespace kindred
