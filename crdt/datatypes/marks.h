#pragma once

#include "crdt/datatypes/value.h"

// What merging, reading and changing a value have in common.
namespace kindred::datatypes {

[[nodiscard]] bool exists(const Part& part);

// A counter's total, held to the range of its type.
[[nodiscard]] std::int64_t total_of(const Part& counter);

// From the part and everything inside it.
void drop_marks(Part& part, const VectorClock& covered);

// Carries out the removals that were waiting, forgets those that wait for nothing more, and drops empty parts.
void settle(Part& part, const VectorClock& seen);

}  // namespace kindred::datatypes
