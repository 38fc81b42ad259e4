#pragma once

#include <optional>

#include "crdt/object.h"
#include "ring/key.h"

// What a store knows of a key without decoding its object.
namespace kindred {

// What decides who holds a key. Digests are kept apart by it.
struct Group {
  std::uint8_t copies = 0;
  bool replicated = true;

  bool operator==(const Group&) const = default;
};

// Whether a scan can list a key without looking at its object.
struct Listing {
  bool several_siblings = false;
  std::optional<WallTime> next_expiry;  // Of a sibling that was live when the row was written.
  bool lost = false;                    // The value of such a sibling could not be read.

  [[nodiscard]] bool plain(WallTime now) const {
    return !several_siblings && !lost && !(next_expiry && *next_expiry <= now);
  }
};

struct VersionValue {
  std::uint64_t digest = 0;
  Group group;
};

struct ObjectHeader {
  VersionValue version;
  WallTime filed_at;  // Siblings count as live or dead in this store's tables as they did at this time.
  Listing listing;
};

// Covers the key, the siblings' dots and which of them are lost. Clocks are left out, since equal siblings need no
// repair.
[[nodiscard]] std::uint64_t digest_of(const ObjectKey& key, const Object& object);

}  // namespace kindred
