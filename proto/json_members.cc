#include "proto/json_members.h"

#include <algorithm>

#include "base/text.h"
#include "proto/base64.h"

namespace kindred {

JsonMembers::JsonMembers(const JsonNode& object, JsonFault& fault, std::string path)
    : fault_(fault), path_(std::move(path)) {
  if (object.is(JsonKind::object)) {
    left_ = object.items();
  } else {
    fail("expected a JSON object, not " + quote(object.canonical()));
  }
}

std::string JsonMembers::path_of(std::string_view member) const {
  return path_ + (path_.empty() || member.empty() ? "" : ".") + printable(member);
}

void JsonMembers::fail(std::string message, std::string_view member) {
  if (fault_.message.empty()) fault_ = {std::move(message), path_of(member)};
}

const JsonNode* JsonMembers::take_even_null(std::string_view name) {
  const auto found = std::ranges::find(left_, name, &JsonNode::name);
  if (found == left_.end()) return nullptr;
  const JsonNode* member = *found;
  left_.erase(found);
  return member;
}

const JsonNode* JsonMembers::take(std::string_view name) {
  const JsonNode* member = take_even_null(name);
  return member != nullptr && member->is_null() ? nullptr : member;
}

std::string JsonMembers::bytes_in(const JsonNode& value, std::string_view name) {
  if (value.is(JsonKind::string)) return std::string(value.text());
  const JsonNode* base64 = value.items().size() == 1 ? value.find("base64") : nullptr;
  if (base64 != nullptr && base64->is(JsonKind::string)) {
    if (std::optional<std::string> decoded = from_base64(base64->text())) return *std::move(decoded);
  }
  const char* advice = name == "value" ? R"(; a JSON document goes in "json")" : "";
  fail(quote(name) + R"( must be a string, or {"base64":"..."} with valid base64)" + advice, name);
  return "";
}

std::optional<std::string> JsonMembers::bytes(std::string_view name) {
  const JsonNode* member = take(name);
  return member != nullptr ? std::optional(bytes_in(*member, name)) : std::nullopt;
}

std::string JsonMembers::required(std::string_view name, const std::optional<std::string>& fallback) {
  std::optional<std::string> given = bytes(name);
  if (!given && !fallback) fail(quote(name) + " is missing", name);
  return given ? *std::move(given) : fallback.value_or("");
}

bool JsonMembers::flag(std::string_view name) {
  const JsonNode* member = take(name);
  if (member != nullptr && !member->is(JsonKind::literal)) fail(quote(name) + " must be true or false", name);
  return member != nullptr && member->text() == "true";
}

std::optional<std::int64_t> JsonMembers::integer(std::string_view name, std::int64_t most, std::string_view meaning) {
  const JsonNode* member = take(name);
  if (member == nullptr) return std::nullopt;
  const std::int64_t number = member->integer().value_or(-1);
  if (number >= 0 && number <= most) return number;
  fail(quote(name) + " must be " + std::string(meaning), name);
  return 0;
}

std::vector<const JsonNode*> JsonMembers::list(std::string_view name, std::size_t most) {
  const JsonNode* member = take(name);
  if (member == nullptr) return {};
  if (!member->is(JsonKind::array)) fail(quote(name) + " must be an array", name);
  std::vector<const JsonNode*> items = member->items();
  if (items.size() <= most) return items;
  fail(quote(name) + " may have at most " + std::to_string(most) + " items; send the rest in another request", name);
  return {};
}

void JsonMembers::finish() {
  if (left_.empty()) return;
  fail("the member " + quote(left_.front()->name()) + " is unknown or repeated", left_.front()->name());
}

}  // namespace kindred
