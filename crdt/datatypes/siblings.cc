#include "crdt/datatypes/siblings.h"

#include "crdt/datatypes/encoding.h"

namespace kindred::datatypes {
namespace {

// Only an update that raced with a delete can hold what that removed. A value whose clock lacks its sibling's dot was
// not made by an update but stored whole, as by a restore, and all of it counts as new.
bool drop_erased(Value& value, Dot dot, const Erasure& erased) {
  if (!value.clock.covers(dot) || value.clock.covers(erased.deletes)) return false;
  value.merge({.kind = value.kind, .clock = erased.seen});
  return true;
}

}  // namespace

std::string content_type_of(Kind kind) { return "application/riak_" + std::string(name_of(kind)); }

void hide_erased(Sibling& sibling, const Erasure& erased) {
  Result<Value> value = decode(sibling.content.value);
  if (!value || sibling.content.content_type != content_type_of(value->kind)) return;
  if (drop_erased(*value, sibling.dot, erased)) sibling.content.value = encode(*value);
}

Result<std::optional<Value>> value_in(const Object& object, Kind kind, WallTime now) {
  const std::string content_type = content_type_of(kind);
  std::optional<Value> merged;
  for (const Sibling& sibling : object.siblings) {
    if (sibling.is_tombstone(now)) continue;
    if (sibling.is_lost()) {
      return Error{ErrorCode::damaged, "its value was lost to disk damage; a read of the key says what can be done"};
    }
    if (sibling.content.content_type != content_type) continue;
    Result<Value> value = decode(sibling.content.value);
    if (value && value->kind != kind) value = Error{ErrorCode::damaged, "it holds another data type"};
    if (!value) {
      return Error{value.error().code,
                   "the stored " + std::string(name_of(kind)) + " cannot be read: " + value.error().message};
    }
    drop_erased(*value, sibling.dot, object.erased);
    if (merged) {
      merged->merge(*std::move(value));
    } else {
      merged = *std::move(value);
    }
  }
  return merged;
}

Status update(Object& object, const Operation& operation, Sibling written, WallTime now) {
  const Step only{operation, written.dot, written.written};
  return update(object, {&only, 1}, std::move(written), now);
}

Status update(Object& object, std::span<const Step> steps, Sibling written, WallTime now) {
  for (const Step& step : steps) {
    if (step.operation.edits.empty()) return Error{ErrorCode::invalid, "the operation is empty"};
    if (step.operation.edits.front().field.kind != steps.front().operation.edits.front().field.kind) {
      return Error{ErrorCode::invalid, "the operations are for different data types"};
    }
  }
  const Kind kind = steps.front().operation.edits.front().field.kind;
  Result<std::optional<Value>> held = value_in(object, kind, now);
  if (!held) return held.error();

  // Whatever the object has seen and no live sibling shows was deleted, and an old copy must not bring it back.
  Value value = std::move(*held).value_or(Value{.kind = kind});
  value.clock.join(object.clock);
  for (const Step& step : steps) {
    if (Status applied = value.apply(step.operation, step.dot, step.time); !applied) return applied;
  }

  written.content = {.value = encode(value), .content_type = content_type_of(kind)};
  std::erase_if(object.siblings, [&](const Sibling& sibling) {
    return sibling.is_tombstone(now) || sibling.content.content_type == written.content.content_type;
  });
  std::vector<Sibling> added;
  added.push_back(std::move(written));
  object.put({}, std::move(added));
  return Ok{};
}

}  // namespace kindred::datatypes
