#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/http/input_check.h"
#include "base/json.h"

// What the requests and replies of the chat API hold. One description gives the checks on a request, the protobuf
// encoding, the .proto file and the OpenAPI schemas.
namespace kindred::chat_api {

struct Shape;
using http::BadInput;

// A member of a JSON object, and the field of a protobuf message that has the same name.
struct Field {
  enum class Kind { text, integer, flag, object };
  using Check = Status (*)(std::string_view text);

  int number;  // In protobuf, so it never changes.
  std::string_view name;
  Kind kind;
  std::string_view about;
  const Shape* shape = nullptr;  // Of an object.

  bool is_required = false;
  bool is_list = false;
  bool is_wrapped = false;         // A list for which empty and absent differ. Protobuf has it within a TextList.
  bool may_be_empty = true;        // Of a text.
  bool may_be_text = false;        // Of an integer that old documents spell as a string.
  bool is_time = false;            // A text in RFC 3339.
  std::size_t longest = SIZE_MAX;  // The bytes of a text.
  std::int64_t least = INT64_MIN;
  std::int64_t most = INT64_MAX;
  std::vector<std::string_view> words;  // If there are any, a text must be one of them.
  Check check = nullptr;
  std::string_view document_kind;     // Set if it names a bucket.
  std::vector<ErrorCode> blamed_for;  // A store's refusals with these codes are about this field.

  // Each gives a changed copy.
  [[nodiscard]] Field required() const;
  [[nodiscard]] Field present() const;  // Required, but may be empty.
  [[nodiscard]] Field not_empty() const;
  [[nodiscard]] Field list() const;
  [[nodiscard]] Field wrapped_list() const;
  [[nodiscard]] Field or_text() const;
  [[nodiscard]] Field up_to(std::size_t bytes) const;
  [[nodiscard]] Field between(std::int64_t low, std::int64_t high) const;
  [[nodiscard]] Field one_of(std::span<const std::string_view> choices) const;
  [[nodiscard]] Field checked_by(Check function) const;
  [[nodiscard]] Field holding(std::string_view kind_of_document) const;
  [[nodiscard]] Field blamed(ErrorCode code) const;
};

using Fields = std::vector<Field>;

struct Shape {
  std::string name;
  Fields fields;
  bool is_open = false;  // In a JSON reply it may have further members, which protobuf leaves out.
};

[[nodiscard]] Field text(int number, std::string_view name, std::string_view about);
[[nodiscard]] Field timestamp(int number, std::string_view name, std::string_view about);
[[nodiscard]] Field integer(int number, std::string_view name, std::string_view about);
[[nodiscard]] Field flag(int number, std::string_view name, std::string_view about);
[[nodiscard]] Field object(int number, std::string_view name, const Shape& shape, std::string_view about);

[[nodiscard]] Fields operator+(Fields first, const Fields& second);

// Null if there is none.
[[nodiscard]] const Field* field_named(const Fields& fields, std::string_view name);

// Finds the first member that is unknown, repeated, missing, or not as its field says. A member that is null counts
// as absent. The field of a nested member is named as in `rules[2].order`.
[[nodiscard]] std::optional<BadInput> check_object(const Json::Object& given, const Fields& fields);

}  // namespace kindred::chat_api
