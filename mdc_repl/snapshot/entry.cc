#include "mdc_repl/snapshot/entry.h"

#include <algorithm>

#include "proto/codec.h"

namespace kindred::snapshot {

Entry Entry::of(ObjectKey key, const Object& object, WallTime now) {
  return {std::move(key), object.has_live_sibling(now), codec::encode(object)};
}

Result<Object> Entry::object() const {
  Result<Object> decoded = codec::decode<Object>(encoded);
  if (decoded && !decoded->siblings.empty()) return decoded;
  return Error{ErrorCode::damaged, "the copy of " + describe(key) + " is malformed"};
}

bool Entry::is_lost() const {
  if (!live) return false;
  const Result<Object> decoded = object();
  return decoded && decoded->has_lost_sibling();
}

bool Entry::has_value() const {
  if (live) return true;
  const Result<Object> decoded = object();
  return decoded && !std::ranges::all_of(decoded->siblings, &Sibling::is_deleted);
}

}  // namespace kindred::snapshot
