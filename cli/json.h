#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace kindred {

// A node's answer, read leniently so that nodes of other releases can be shown: a member that is absent, or of
// another type, reads as empty or zero. Copies share one document.
class Json {
 public:
  Json() = default;
  static Result<Json> parse(std::string_view text);

  // False if absent or null.
  explicit operator bool() const;

  Json operator[](std::string_view member) const;
  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] bool is_true() const;

  // Indented, with no final newline.
  [[nodiscard]] std::string pretty() const;

 private:
  struct Value;
  explicit Json(std::shared_ptr<const Value> value) : value_(std::move(value)) {}

  std::shared_ptr<const Value> value_;
};

}  // namespace kindred
