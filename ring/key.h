#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace kindred {

inline constexpr std::string_view kDefaultType = "default";

// Names are arbitrary non-empty bytes.
struct BucketId {
  std::string type{kDefaultType};
  std::string name;

  auto operator<=>(const BucketId&) const = default;
};

struct ObjectKey {
  BucketId bucket;
  std::string name;

  auto operator<=>(const ObjectKey&) const = default;
};

// For logs and errors, with every name quoted.
[[nodiscard]] std::string describe(const BucketId& bucket);
[[nodiscard]] std::string describe(const ObjectKey& key);

// One of the ring's equal parts, below kArcCount.
using Arc = std::uint16_t;
inline constexpr std::size_t kArcCount = 1024;

// Stored data depends on these two, so they never change.
[[nodiscard]] std::uint64_t hash_of(const ObjectKey& key);

// With a `placement_prefix` above zero, only that many bytes of the key's name count.
[[nodiscard]] Arc arc_of(const ObjectKey& key, std::size_t placement_prefix = 0);

}  // namespace kindred
