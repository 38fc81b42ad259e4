#pragma once

#include <vector>

#include "node/storage/store.h"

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
void read_versions(Store& store, Arc arc, const std::string& start, Callback<VersionPage> done);

// The `start` of a page that follows this key.
[[nodiscard]] std::string position_after(const ObjectKey& key);

// Hands `visit` each page of the arc in turn.
void for_each_version_page(Loop& loop, Store& store, Arc arc,
                           std::function<void(std::vector<KeyVersion>, Callback<Ok>)> visit, Callback<Ok> done);

// A version without its key's name.
struct VersionId {
  std::uint64_t key_hash = 0;
  std::uint64_t digest = 0;
};

// The positions in `offered`, which is in order of hash, of the versions that the store does not hold.
void find_lacking(Store& store, Arc arc, std::vector<VersionId> offered, Callback<std::vector<std::uint32_t>> done);

}  // namespace kindred
