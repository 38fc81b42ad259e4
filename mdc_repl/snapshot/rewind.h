#pragma once

#include <optional>

#include "crdt/object.h"

namespace kindred::snapshot {

// The placeholder actor in the dots of imported siblings that no cluster has written yet.
inline constexpr ActorId kNoActor{0};

// An object that replaces both `current` and `wanted` wherever it is merged, and reads as `wanted` does: the same
// siblings in the same order of precedence, under dots of `fresh`, an actor that is used for nothing else. Empty if
// `current` reads so already. Pure.
[[nodiscard]] std::optional<Object> rewind(Object current, Object wanted, ActorId fresh, WallTime now);

}  // namespace kindred::snapshot
