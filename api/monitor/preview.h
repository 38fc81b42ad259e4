#pragma once

#include <vector>

#include "base/json.h"
#include "crdt/object.h"
#include "node/service/bucket_rules.h"

namespace kindred::http {

// An object's values, for people to read. Each has `text` (unzipped if it was stored so), the `hex` of its first
// bytes, or a `problem`. Only so many bytes are unzipped and shown, whatever the object holds.
struct ObjectPreview {
  std::vector<Json::Object> values;  // One for each sibling; empty for a tombstone.

  // What a reader makes of the siblings, with the `rule` that gives it. Null if that is the application's business.
  Json merge;
};

[[nodiscard]] ObjectPreview make_preview(Object object, const BucketRules& rules, WallTime now);

}  // namespace kindred::http
