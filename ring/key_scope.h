#pragma once

#include <optional>
#include <string>

#include "ring/key.h"

namespace kindred {

// Everything, one type, one bucket or one key. Each part needs those before it.
struct KeyScope {
  std::optional<std::string> type;
  std::optional<std::string> bucket;
  std::optional<std::string> key;

  [[nodiscard]] bool touches(const std::string& type_name) const { return !type || *type == type_name; }
  [[nodiscard]] bool touches(const BucketId& id) const { return touches(id.type) && (!bucket || *bucket == id.name); }
  [[nodiscard]] bool touches(const ObjectKey& id) const { return touches(id.bucket) && (!key || *key == id.name); }
  [[nodiscard]] bool well_formed() const { return (type || !bucket) && (bucket || !key); }
};

}  // namespace kindred
