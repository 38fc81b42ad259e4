#pragma once

#include <cstdint>
#include <vector>

#include "crdt/object.h"
#include "ring/key.h"

namespace kindred {

// How many keys each list of monitoring names.
inline constexpr std::size_t kKeysNamed = 10;

struct RankedKey {
  ObjectKey key;
  std::uint64_t measure = 0;
};

// The keys with the highest measures, highest first.
struct Ranking {
  std::vector<RankedKey> keys;

  // A key that is offered again keeps the higher measure. One that makes no difference costs a comparison.
  void offer(const ObjectKey& key, std::uint64_t measure) {
    if (keys.size() < kKeysNamed || measure > keys.back().measure) admit(key, measure);
  }

 private:
  void admit(const ObjectKey& key, std::uint64_t measure);
};

// The objects that are most likely to cause trouble.
struct Outliers {
  Ranking largest;  // By bytes.
  Ranking most_siblings;
  Ranking unreadable;  // Chat documents, by how many of their siblings cannot be read.

  void offer(const ObjectKey& key, const Object& object);
  void merge(const Outliers& other);
};

}  // namespace kindred
