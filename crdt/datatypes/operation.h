#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crdt/vector_clock.h"

// What clients ask of Riak's data types, and what they are shown.
namespace kindred::datatypes {

// The numbers are stored. Registers and flags live only in maps, grow-only sets and HyperLogLogs only outside them.
enum class Kind : std::uint8_t { counter = 1, set = 2, reg = 3, flag = 4, map = 5, gset = 6, hll = 7, member = 8 };

// As Riak spells them: "counter", "register" and so on.
[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] std::optional<Kind> kind_named(std::string_view name);

[[nodiscard]] constexpr bool fits_in_map(Kind kind) { return kind >= Kind::counter && kind <= Kind::map; }
[[nodiscard]] constexpr bool stands_alone(Kind kind) {
  return kind != Kind::reg && kind != Kind::flag && kind <= Kind::hll;
}
[[nodiscard]] constexpr bool has_context(Kind kind) { return kind == Kind::set || kind == Kind::map; }

// How many maps may enclose a field.
inline constexpr std::uint32_t kMaxDepth = 30;

inline constexpr std::uint8_t kDefaultPrecision = 14;

// A map's field is known by its name and its kind together.
struct Field {
  std::string name;
  Kind kind = Kind::counter;

  auto operator<=>(const Field&) const = default;
};

// A change to the whole value (at depth 0, with no name), or to a field of the map that the latest edit one level
// up names. Only the members that suit the field's kind count.
struct Edit {
  std::uint32_t depth = 0;
  Field field;
  bool remove = false;  // Removes the field instead.
  std::int64_t increment = 0;
  std::vector<std::string> adds;
  std::vector<std::string> removes;  // After the adds.
  std::string text;
  bool enable = false;
};

// Takes effect wholly or not at all. It is a flat list so that nothing recurses on a depth that a client chose.
struct Operation {
  std::vector<Edit> edits;  // The first, and only the first, is at depth 0.

  // With a context, a removal undoes what that saw. Without, it undoes what the replica holds, which must include it.
  std::optional<VectorClock> context;

  std::uint8_t precision = kDefaultPrecision;  // Of a HyperLogLog.
};

// A value or a field as clients see it.
struct Reading {
  Field field;
  std::int64_t number = 0;           // A counter's total or a HyperLogLog's estimate.
  std::vector<std::string> members;  // Sorted.
  std::string text;
  bool enabled = false;
  std::vector<Reading> fields;  // Sorted.

  bool operator==(const Reading&) const = default;
};

}  // namespace kindred::datatypes
