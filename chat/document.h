#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// The one CRDT beneath every chat document. docs/chat-format.md specifies it for other languages.
namespace kindred::chat {

inline constexpr WallTime kNever{};

// An add at this time loses to every removal, whenever that was made.
inline constexpr WallTime kDawn{Duration(1)};

struct Value {
  bool is_string = true;
  std::string text;  // A string's content, or the canonical JSON of anything else.

  static Value of(std::string_view string) { return {true, std::string(string)}; }
  static Value of(std::int64_t number) { return {false, std::to_string(number)}; }
  static Value flag(bool set) { return {false, set ? "true" : "false"}; }

  [[nodiscard]] bool is_true() const { return !is_string && text == "true"; }

  auto operator<=>(const Value&) const = default;
};

// Of two versions of a field, the greater wins.
struct Field {
  WallTime add_seen;  // The latest add of the entry that the author knew of.
  WallTime written;
  Value value;

  auto operator<=>(const Field&) const = default;
};

struct NamedField {
  // Builds the strings in place, because moving short ones costs as much as making them.
  NamedField(std::string_view name_text, bool is_string, std::string_view text)
      : name(name_text), field{kNever, kNever, {is_string, std::string(text)}} {}

  std::string name;
  Field field;

  bool operator==(const NamedField&) const = default;
};

// An entry's few fields, in no order, because building a map for each would cost more than parsing the document. A
// field that still has its default is absent, so that it never outvotes a value that somebody chose.
struct Fields {
  static constexpr std::size_t kMax = 128;

  std::vector<NamedField> all;

  // Null if it is absent.
  [[nodiscard]] const Field* find(std::string_view name) const;
  [[nodiscard]] Field* find(std::string_view name);

  // Adds it, as a field that loses to every other, if it is absent.
  Field& operator[](std::string_view name);

  // Sets its value, whatever it held. A new field has no stamp yet.
  void put(std::string_view name, std::string_view text, bool is_string = true);

  bool operator==(const Fields& other) const;
};

// A contact, a privacy rule or a waiting message; or the record of its removal.
struct Entry {
  WallTime added = kNever;
  WallTime removed = kNever;
  Fields fields;

  [[nodiscard]] bool exists() const { return added > removed; }

  // Null if the field has its default.
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] std::string_view text(std::string_view name, std::string_view otherwise = {}) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name) const;

  // An edit. The entry must exist.
  void set(std::string_view name, Value value, WallTime time);

  void merge(Entry&& other);

  // Drops what the latest removal has made void.
  void tidy();

  bool operator==(const Entry&) const = default;
};

struct Document {
  std::map<std::string, Entry, std::less<>> entries;
  std::map<std::string, Field, std::less<>> members;  // Top-level members other than the envelope's own.
  std::set<std::string> kept_log;  // Log records that cannot be folded, such as of unknown types, as canonical JSON.
  WallTime latest = kNever;        // No time in the document is later.
  WallTime forgotten = kNever;     // Removals up to this time may have been dropped.

  // Commutative, associative and idempotent.
  void merge(Document other);

  // The time for one change: `now`, unless that is not above everything in the document.
  [[nodiscard]] WallTime tick(WallTime now);

  // Null unless the entry exists.
  [[nodiscard]] const Entry* find(std::string_view id) const;
  [[nodiscard]] Entry* find(std::string_view id);
  [[nodiscard]] std::size_t count() const;

  // The time must be kDawn or come from tick(). The entry exists afterwards, unless a removal is as late.
  Entry& add(std::string_view id, WallTime time);

  // Recorded even if the entry is not here, because another sibling may have it.
  void remove(std::string_view id, WallTime time);

  // Empty if there is no such member.
  [[nodiscard]] std::string_view member(std::string_view name) const;
  void set_member(std::string_view name, Value value, WallTime time);

  [[nodiscard]] std::size_t removals_before(WallTime time) const;

  // Safe only on the merge of every owner's copy: one that missed a removal would bring the entry back.
  void forget_removals_before(WallTime time);

  bool operator==(const Document&) const = default;
};

}  // namespace kindred::chat
