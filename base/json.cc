#include "base/json.h"

#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/json_text.h"

namespace kindred {
namespace {

Json number_from(std::string_view spelling) {
  if (const auto whole = parse_integer<std::int64_t>(spelling)) return *whole;
  double real = 0;
  if (std::from_chars(spelling.begin(), spelling.end(), real).ec == std::errc()) return real;
  const bool underflows = spelling.find('-', 1) != std::string_view::npos;
  return std::copysign(underflows ? 0 : HUGE_VAL, spelling.starts_with('-') ? -1 : 1);
}

Json copy_of(const JsonNode& node) {
  if (node.is(JsonKind::string)) return node.text();
  if (node.is(JsonKind::number)) return number_from(node.text());
  if (node.is(JsonKind::literal)) return node.is_null() ? Json() : Json(node.text() == "true");
  if (node.is(JsonKind::array)) {
    Json::Array items;
    for (const JsonNode& item : node) items.push_back(copy_of(item));
    return items;
  }
  Json::Object members;
  for (const JsonNode& member : node) members.emplace_back(member.name(), copy_of(member));
  return members;
}

std::string with_replacement_characters(std::string_view bytes) {
  std::string text;
  for (std::size_t valid = 0; (valid = utf8_prefix(bytes)) < bytes.size(); bytes.remove_prefix(valid + 1)) {
    text.append(bytes.substr(0, valid)).append("\uFFFD");
  }
  return text.append(bytes);
}

JsonWriter& write(JsonWriter& out, const Json& value) {
  if (const Json::Array* items = value.if_array()) {
    out.begin_array();
    for (const Json& item : *items) write(out, item);
    return out.end_array();
  }
  if (const Json::Object* members = value.if_object()) {
    out.begin_object();
    for (const auto& [name, member] : *members) write(out.name(with_replacement_characters(name)), member);
    return out.end_object();
  }
  if (value.if_string() != nullptr) return out.string(with_replacement_characters(*value.if_string()));
  if (value.if_bool() != nullptr) return out.raw(*value.if_bool() ? "true" : "false");
  if (value.if_integer() != nullptr) return out.number(*value.if_integer());
  if (value.if_real() != nullptr && std::isfinite(*value.if_real())) return out.real(*value.if_real());
  return out.raw("null");
}

}  // namespace

Result<Json> Json::parse(std::string_view text) {
  const Result<ParsedJson> parsed = ParsedJson::parse(std::string(text), kMaxDepth);
  if (!parsed) return Error{ErrorCode::invalid, parsed.error().message};
  return copy_of(parsed->root());
}

std::string Json::dump() const {
  JsonWriter out;
  return std::string(write(out, *this).text());
}

std::string Json::pretty() const {
  JsonWriter out(JsonWriter::Style::indented);
  return std::string(write(out, *this).text());
}

const Json& Json::operator[](std::string_view name) const {
  static const Json kNull;
  if (if_object() == nullptr) return kNull;
  for (const auto& [member_name, member] : *if_object()) {
    if (member_name == name) return member;
  }
  return kNull;
}

double Json::number() const {
  if (if_integer() != nullptr) return static_cast<double>(*if_integer());
  return if_real() != nullptr ? *if_real() : 0;
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace kindred
