#include "crdt/datatypes/operation.h"

#include <algorithm>
#include <array>

namespace kindred::datatypes {
namespace {

constexpr std::array<std::string_view, 8> kNames{"counter", "set", "register", "flag", "map", "gset", "hll", "member"};

}  // namespace

std::string_view name_of(Kind kind) {
  const std::size_t index = static_cast<std::size_t>(kind) - 1;
  return index < kNames.size() ? kNames[index] : "unknown";
}

std::optional<Kind> kind_named(std::string_view name) {
  const auto* const found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Kind>(found - kNames.begin() + 1);
}

}  // namespace kindred::datatypes
