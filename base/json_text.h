#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// The one JSON parser and the one JSON writer, over RapidJSON. A parsed text is read in place: nothing is copied, and a
// number keeps its spelling, so a chat document's unknown members are written back unchanged. For a value to build,
// keep or change, use Json (base/json.h), which is read and written through these classes.
namespace kindred {

// As ==, without its call to memcmp, which for names this short takes a tenth of the time to decode a roster.
[[nodiscard, gnu::always_inline]] inline bool same_name(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (one[i] != other[i]) return false;
  }
  return true;
}

enum class JsonKind : std::uint8_t { literal, number, string, array, object };

// One value of a parsed text. It is followed in memory by everything that it contains.
class JsonNode {
 public:
  class Iterator {
   public:
    explicit Iterator(const JsonNode* at) : at_(at) {}
    const JsonNode& operator*() const { return *at_; }
    void operator++() { at_ += at_->span_; }
    bool operator==(const Iterator&) const = default;

   private:
    const JsonNode* at_;
  };

  JsonNode(JsonKind kind, std::string_view name, std::string_view text) : name_(name), text_(text), kind_(kind) {}

  [[nodiscard]] bool is(JsonKind kind) const { return kind_ == kind; }
  [[nodiscard]] bool is_null() const { return is(JsonKind::literal) && text_ == "null"; }

  // Its name, if it is a member of an object.
  [[nodiscard]] std::string_view name() const { return name_; }

  // A string's content, or the spelling of a number, true, false or null.
  [[nodiscard]] std::string_view text() const { return text_; }

  // Empty unless it is a whole number that fits.
  [[nodiscard]] std::optional<std::int64_t> integer() const;

  // The items of an array or the members of an object.
  [[nodiscard]] Iterator begin() const { return Iterator(this + 1); }
  [[nodiscard]] Iterator end() const { return Iterator(this + span_); }
  [[nodiscard]] std::vector<const JsonNode*> items() const;

  // Null if there is none. Of members with one name the last counts, as in jq.
  [[nodiscard]] const JsonNode* find(std::string_view member) const;

  // Whether the two have the same values in the same order and spelling.
  [[nodiscard]] bool is_same_as(const JsonNode& other) const;

  // With no white space and with members sorted by name, so that equal values give equal text.
  [[nodiscard]] std::string canonical() const;

 private:
  friend class JsonBuilder;

  std::string_view name_;
  std::string_view text_;
  std::uint32_t span_ = 1;  // Itself and all that it contains.
  JsonKind kind_;
};

// Owns a text and the values that point into it.
class ParsedJson {
 public:
  // Skips a byte order mark. ErrorCode::too_large as soon as arrays and objects nest deeper than `max_depth`, and
  // ErrorCode::damaged, saying what is wrong and at which byte, if it is not JSON.
  static Result<ParsedJson> parse(std::string text, std::size_t max_depth);

  [[nodiscard]] const JsonNode& root() const { return values_.front(); }

 private:
  std::unique_ptr<std::string> text_;
  std::vector<JsonNode> values_;
};

// Writes JSON text. The caller keeps the calls balanced.
class JsonWriter {
 public:
  enum class Style { compact, indented };

  explicit JsonWriter(Style style = Style::compact);
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& name(std::string_view member);
  JsonWriter& string(std::string_view text);
  JsonWriter& number(std::int64_t value);
  JsonWriter& real(double value);
  JsonWriter& raw(std::string_view json);

  [[nodiscard]] std::string_view text() const;

 private:
  struct State;

  template <typename Call>
  JsonWriter& emit(Call call);

  std::unique_ptr<State> state_;
};

// The length of the longest prefix that is UTF-8.
[[nodiscard]] std::size_t utf8_prefix(std::string_view bytes);

// Fails, naming `what`, unless JSON can hold the text: that is, unless it is UTF-8.
Status check_utf8(std::string_view what, std::string_view text);

}  // namespace kindred
