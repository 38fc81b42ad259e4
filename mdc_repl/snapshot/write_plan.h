#pragma once

#include <optional>

#include "mdc_repl/snapshot/messages.h"

// Decides what a restore or an import does to one key, given what its owners hold. Pure.
namespace kindred::snapshot {

// What is to be merged into a key, if anything, and what that will do.
struct Change {
  EntryOutcome outcome;
  std::optional<Object> object;

  static Change refusal(std::string why) { return {{Effect::refused, std::move(why)}}; }
};

struct KeyState {
  Object current;
  WallTime now;
  WallTime horizon;  // Values up to this time may have been deleted, and their tombstones removed. Zero if none.
  bool revive_deleted = false;
};

[[nodiscard]] Change plan_merge(const KeyState& key, Object incoming);

// `fresh` is an actor that is used for nothing else.
[[nodiscard]] Change plan_overwrite(const KeyState& key, const Object& wanted, ActorId fresh);

// For values without versions: refuses to replace a value or to undo a delete.
[[nodiscard]] Change plan_addition(const KeyState& key, const Object& wanted, ActorId fresh);

}  // namespace kindred::snapshot
