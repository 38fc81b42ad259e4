#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/result.h"
#include "crdt/object.h"
#include "ring/key.h"

namespace kindred::snapshot {

// One key with the merge of its copies. The object stays encoded, since most of the way it is only carried.
struct Entry {
  ObjectKey key;
  bool live = false;  // It had a sibling that was no tombstone when it was read.
  std::string encoded;

  static Entry of(ObjectKey key, const Object& object, WallTime now);

  // It has at least one sibling.
  Result<Object> object() const;

  // Whether a sibling is not deleted. Unlike `live`, this does not depend on the clock of the node that was read.
  [[nodiscard]] bool has_value() const;

  // Whether it is live, and the content of one of its siblings was lost.
  [[nodiscard]] bool is_lost() const;

  // Roughly its encoded size.
  [[nodiscard]] std::size_t size() const {
    return key.bucket.type.size() + key.bucket.name.size() + key.name.size() + encoded.size();
  }
};

// Stops the walk that calls it by returning an error.
using EntryVisitor = std::function<Status(Entry)>;

// Everything, one type, one bucket or one key. Each part needs those before it.
struct Scope {
  std::optional<std::string> type;
  std::optional<std::string> bucket;
  std::optional<std::string> key;

  [[nodiscard]] bool touches(const std::string& type_name) const { return !type || *type == type_name; }
  [[nodiscard]] bool touches(const BucketId& id) const { return touches(id.type) && (!bucket || *bucket == id.name); }
  [[nodiscard]] bool touches(const ObjectKey& id) const { return touches(id.bucket) && (!key || *key == id.name); }
  [[nodiscard]] bool well_formed() const { return (type || !bucket) && (bucket || !key); }
};

}  // namespace kindred::snapshot
