#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "crdt/datatypes/hyperloglog.h"
#include "crdt/datatypes/operation.h"

namespace kindred::datatypes {

// What one write left on one part of a value. It never changes: a later write replaces it.
struct Mark {
  Dot dot;
  std::int64_t number = 0;  // On a counter, its actor's total. On a register, the time in microseconds.
  std::string text;         // On a register.

  bool operator==(const Mark&) const = default;
};

// A value, a field or a member. It exists while it or something inside it has a mark.
struct Part {
  std::vector<Mark> marks;  // Sorted by dot.

  // What a removal of this part saw that has not arrived here yet, and is to be dropped when it does.
  VectorClock removed_ahead;

  // A map's fields or a set's members. A flag is a set that has one nameless member while it is enabled.
  std::map<Field, Part> parts;

  bool operator==(const Part&) const = default;
};

// The state of any data type. All but HyperLogLogs merge by the rule for siblings: a mark stays if both sides hold it
// or the other side has not seen its write.
struct Value {
  Kind kind = Kind::counter;
  VectorClock clock;
  Part root;
  HyperLogLog sketch;

  // Commutative, associative and idempotent. Both must be of one kind.
  void merge(Value other);

  // `dot` must be new, and this value must have seen all of its actor's earlier writes. After an error the value is
  // half changed, and must be thrown away.
  Status apply(const Operation& operation, Dot dot, WallTime now);

  [[nodiscard]] Reading read() const;

  bool operator==(const Value&) const = default;
};

}  // namespace kindred::datatypes
