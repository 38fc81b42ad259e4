#include "ring/key.h"

#include <xxhash.h>

#include "base/text.h"

namespace kindred {
namespace {

// Each name seeds the hash of the next, so moving bytes from one name to another gives another hash.
std::uint64_t hash_names(const BucketId& bucket, std::string_view name) {
  std::uint64_t hash = XXH3_64bits(bucket.type.data(), bucket.type.size());
  hash = XXH3_64bits_withSeed(bucket.name.data(), bucket.name.size(), hash);
  return XXH3_64bits_withSeed(name.data(), name.size(), hash);
}

}  // namespace

std::string describe(const BucketId& bucket) {
  return "bucket " + quote(bucket.name) + (bucket.type == kDefaultType ? "" : " of type " + quote(bucket.type));
}

std::string describe(const ObjectKey& key) { return "key " + quote(key.name) + " in " + describe(key.bucket); }

std::uint64_t hash_of(const ObjectKey& key) { return hash_names(key.bucket, key.name); }

Arc arc_of(const ObjectKey& key, std::size_t placement_prefix) {
  const std::string_view name = key.name;
  const std::uint64_t hash = hash_names(key.bucket, placement_prefix > 0 ? name.substr(0, placement_prefix) : name);
  return static_cast<Arc>(hash / (UINT64_MAX / kArcCount + 1));
}

}  // namespace kindred
