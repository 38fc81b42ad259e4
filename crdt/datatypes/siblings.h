#pragma once

#include <optional>
#include <span>
#include <string>

#include "crdt/datatypes/value.h"
#include "crdt/object.h"

// A data type's value is the content of ordinary siblings, so that whatever copies objects also copies data types.
namespace kindred::datatypes {

// Riak's content type for a kind, such as application/riak_counter.
[[nodiscard]] std::string content_type_of(Kind kind);

// If the sibling holds a data type, rewrites it without the parts that deletes have removed.
void hide_erased(Sibling& sibling, const Erasure& erased);

// The merge of the live siblings of that kind, if there are any, without the parts that deletes have removed. One that
// cannot be decoded is an error, as is a lost sibling, which may have been of that kind.
Result<std::optional<Value>> value_in(const Object& object, Kind kind, WallTime now);

// Applies the operation to the object's value and stores the outcome in `written`, which has the write's dot and
// times. That replaces the value's siblings and any tombstones; siblings that plain puts made stay. An error leaves
// the object as it was.
Status update(Object& object, const Operation& operation, Sibling written, WallTime now);

struct Step {
  const Operation& operation;
  Dot dot;
  WallTime time;
};

// The same for several operations in a row, all or none, for which the value is decoded and encoded only once.
// `written` is the sibling of the last.
Status update(Object& object, std::span<const Step> steps, Sibling written, WallTime now);

}  // namespace kindred::datatypes
