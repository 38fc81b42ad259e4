#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/result.h"

namespace kindred {

// A JSON value, for requests, replies and settings, where convenience matters more than speed.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;  // In the order written.

  static constexpr std::size_t kMaxDepth = 64;

  // NOLINTBEGIN(google-explicit-constructor)
  Json() = default;
  Json(bool value) : value_(value) {}
  Json(std::integral auto value) : value_(static_cast<std::int64_t>(value)) {}
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}
  // NOLINTEND(google-explicit-constructor)

  // Skips a byte order mark. The error says what is wrong and at which byte.
  static Result<Json> parse(std::string_view text);

  // On one line, or indented with no final newline. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string dump() const;
  [[nodiscard]] std::string pretty() const;

  // False if null.
  explicit operator bool() const { return value_.index() != 0; }

  // The first member of that name, or null if there is none or this is no object.
  const Json& operator[](std::string_view name) const;

  // For input that must be checked: each gives no pointer if the value is of another kind. A number is an integer
  // if it is written as one and fits.
  [[nodiscard]] const bool* if_bool() const { return std::get_if<bool>(&value_); }
  [[nodiscard]] const std::int64_t* if_integer() const { return std::get_if<std::int64_t>(&value_); }
  [[nodiscard]] const double* if_real() const { return std::get_if<double>(&value_); }
  [[nodiscard]] const std::string* if_string() const { return std::get_if<std::string>(&value_); }
  [[nodiscard]] const Array* if_array() const { return std::get_if<Array>(&value_); }
  [[nodiscard]] const Object* if_object() const { return std::get_if<Object>(&value_); }

  // For lenient reading: a value of another kind reads as empty, zero or false.
  [[nodiscard]] Array items() const { return if_array() != nullptr ? *if_array() : Array(); }
  [[nodiscard]] std::string text() const { return if_string() != nullptr ? *if_string() : ""; }
  [[nodiscard]] std::uint64_t count() const { return if_integer() != nullptr && *if_integer() > 0 ? *if_integer() : 0; }
  [[nodiscard]] double number() const;
  [[nodiscard]] bool is_true() const { return if_bool() != nullptr && *if_bool(); }

  bool operator==(const Json& other) const;

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
};

}  // namespace kindred
