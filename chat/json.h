#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// JSON as chat documents need it, which base/json.h is not: nothing is copied, nesting is bounded, and a number keeps
// its spelling, so that members which this release does not know are written back unharmed. RapidJSON does the parsing
// and escaping behind these classes.
namespace kindred::chat {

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
  // ErrorCode::too_large as soon as arrays and objects nest deeper than `max_depth`.
  static Result<ParsedJson> parse(std::string text, std::size_t max_depth);

  [[nodiscard]] const JsonNode& root() const { return values_.front(); }

 private:
  std::unique_ptr<std::string> text_;
  std::vector<JsonNode> values_;
};

// Writes compact JSON. The caller keeps the calls balanced.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& name(std::string_view member);
  JsonWriter& string(std::string_view text);
  JsonWriter& number(std::int64_t value);
  JsonWriter& raw(std::string_view json);

  [[nodiscard]] std::string_view text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Fails, naming `what`, unless JSON can hold the text: that is, unless it is UTF-8.
Status check_utf8(std::string_view what, std::string_view text);

}  // namespace kindred::chat
