#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/chat/shape.h"
#include "base/ascii.h"
#include "base/json_text.h"
#include "base/rfc3339.h"
#include "base/text.h"

namespace kindred::chat_api {
namespace {

std::optional<BadInput> check_fields(const Json::Object& given, const Fields& fields, const std::string& prefix);

BadInput bad_field(const std::string& path, std::string_view complaint, ErrorCode code = ErrorCode::invalid) {
  return {{code, fmt::format("{} {}", quote(path), complaint)}, printable(path)};
}

std::optional<BadInput> check_text(const std::string& value, const Field& field, const std::string& path) {
  if (value.empty() && !field.may_be_empty) return bad_field(path, "cannot be empty");
  if (value.size() > field.longest) {
    return bad_field(path, fmt::format("has {} bytes, and may have at most {}", value.size(), field.longest),
                     ErrorCode::too_large);
  }
  if (utf8_prefix(value) != value.size()) return bad_field(path, "must be UTF-8");
  if (!field.words.empty() && std::ranges::count(field.words, value) == 0) {
    return bad_field(path, fmt::format("must be one of {}, and not {}", fmt::join(field.words, ", "), quote(value)));
  }
  if (field.is_time && !parse_rfc3339(value))
    return bad_field(path, "must be a time such as 2030-01-31T12:00:00Z; in a URL, write + as %2B");
  const Status sound = field.check != nullptr ? field.check(value) : Ok{};
  if (!sound) return bad_field(path, "is refused: " + sound.error().message, sound.error().code);
  return std::nullopt;
}

std::optional<BadInput> check_integer(const Json& value, const Field& field, const std::string& path) {
  std::optional<std::int64_t> number = field.may_be_text ? parse_integer<std::int64_t>(value.text()) : std::nullopt;
  if (value.if_integer() != nullptr) number = *value.if_integer();
  if (number && *number >= field.least && *number <= field.most) return std::nullopt;
  if (field.least == INT64_MIN) return bad_field(path, "must be a whole number");
  return bad_field(path, fmt::format("must be a whole number from {} to {}", field.least, field.most));
}

std::optional<BadInput> check_value(const Json& value, const Field& field, const std::string& path) {
  switch (field.kind) {
    case Field::Kind::text:
      if (value.if_string() == nullptr) return bad_field(path, "must be a string");
      return check_text(*value.if_string(), field, path);
    case Field::Kind::integer:
      return check_integer(value, field, path);
    case Field::Kind::flag:
      if (value.if_bool() == nullptr) return bad_field(path, "must be true or false");
      return std::nullopt;
    default:
      if (value.if_object() == nullptr) return bad_field(path, "must be an object");
      return check_fields(*value.if_object(), field.shape->fields, path + ".");
  }
}

std::optional<BadInput> check_list(const Json& value, const Field& field, const std::string& path) {
  if (value.if_array() == nullptr) return bad_field(path, "must be a list");
  std::size_t index = 0;
  for (const Json& item : *value.if_array()) {
    if (auto bad = check_value(item, field, fmt::format("{}[{}]", path, index++))) return bad;
  }
  return std::nullopt;
}

BadInput unknown_field(const std::string& path, const Fields& fields) {
  std::vector<std::string_view> known(fields.size());
  std::ranges::transform(fields, known.begin(), &Field::name);
  if (known.empty()) return bad_field(path, "is not known here; leave it out");
  return bad_field(path, fmt::format("is not known here; give only {}", fmt::join(known, ", ")));
}

std::optional<BadInput> check_fields(const Json::Object& given, const Fields& fields, const std::string& prefix) {
  std::set<std::string_view> seen;
  std::set<std::string_view> present;  // Seen, and not null.
  for (const auto& [name, value] : given) {
    const std::string path = prefix + name;
    const Field* field = field_named(fields, name);
    if (field == nullptr) return unknown_field(path, fields);
    if (!seen.insert(name).second) return bad_field(path, "is given twice; give it once");
    if (!value) continue;
    present.insert(name);
    if (auto bad = field->is_list ? check_list(value, *field, path) : check_value(value, *field, path)) return bad;
  }
  for (const Field& field : fields) {
    if (!field.is_required || present.contains(field.name)) continue;
    return bad_field(prefix + std::string(field.name), fmt::format("is missing. {}", field.about));
  }
  return std::nullopt;
}

}  // namespace

std::optional<BadInput> check_object(const Json::Object& given, const Fields& fields) {
  return check_fields(given, fields, "");
}

}  // namespace kindred::chat_api
