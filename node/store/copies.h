#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/store/store.h"

// Lists a store's copies in order of key, tombstones and strays included, as a snapshot needs them.
namespace kindred {

// A key's sort name is bytes that sort as keys do: by type, bucket and name.
[[nodiscard]] ObjectKey key_with_sort_name(std::string_view name);

// What the sort names of a type's keys, or of one of its buckets', start with.
[[nodiscard]] std::string sort_prefix(const std::string& type, const std::optional<std::string>& bucket);

struct ListedCopy {
  std::string name;  // The sort name.
  std::uint64_t digest = 0;
  bool live = false;
  std::string object;  // Encoded. Of a key's owners, only the first that is up sends it.
};

struct CopyListing {
  std::vector<ListedCopy> copies;
  std::optional<std::string> reached;  // It is complete up to this name. Empty if it is complete to the end.
  ArcSet unfilled;
  ArcsByCopies possibly_lost;
};

struct CopyRange {
  std::string prefix;
  std::string after;
  std::uint64_t budget_bytes = 0;
  bool strays_only = false;
};

// Keys of the internal type are left out. Were its jobs in a snapshot, a restore would deliver them again.
Async<CopyListing> list_copies(const ClusterView& view, Store& store, CopyRange range);

}  // namespace kindred
