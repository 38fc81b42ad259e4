#include "api/http/input_check.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "api/http/conditional_headers.h"
#include "base/ascii.h"
#include "base/text.h"

namespace kindred::http {
namespace {

// In BodyMember::Kind's order.
constexpr std::array kKindsInWords{"true or false", "a string", "a whole number", "a list", "an object"};

BadInput not_taken(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  const std::string names = known.empty() ? "none" : fmt::format("only {}", fmt::join(known, ", "));
  return {{ErrorCode::invalid, fmt::format("this route has no {} {}; it takes {}", what, quote(name), names)},
          printable(name)};
}

// Whether the parameter is meant to limit or alter a write, so that ignoring it would do harm. None of Riak's
// clients sends these with a write.
bool alters_a_write(std::string_view parameter) {
  constexpr std::array kNames{"dryrun", "ttl", "vtag", "vclock", "method", "ifmatch", "ifnonematch", "ifnotmodified"};
  std::string name = lower_case(parameter);
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  return std::ranges::count(kNames, name) > 0;
}

std::optional<BadInput> check_parameters(const Request& request, const Inputs& inputs) {
  for (const auto& [name, value] : request.parameters) {
    if (std::ranges::count(inputs.parameters, name) > 0) continue;
    if (!inputs.from_riak) return not_taken("parameter", name, inputs.parameters);
    if (!request.only_reads() && alters_a_write(name)) {
      return BadInput{
          {ErrorCode::invalid, fmt::format("this route has no parameter {}; nothing was changed", quote(name))}, name};
    }
  }
  return std::nullopt;
}

bool is_of_kind(const Json& value, BodyMember::Kind kind) {
  switch (kind) {
    case BodyMember::flag:
      return value.if_bool() != nullptr;
    case BodyMember::text:
      return value.if_string() != nullptr;
    case BodyMember::integer:
      return value.if_integer() != nullptr;
    case BodyMember::list:
      return value.if_array() != nullptr;
    default:
      return value.if_object() != nullptr;
  }
}

std::optional<BadInput> check_body(const std::string& text, const Inputs& inputs) {
  if (text.size() > inputs.largest_body)
    return BadInput{
        {ErrorCode::too_large, fmt::format("the body may be at most {} KiB of JSON", inputs.largest_body / 1024)}};
  const Result<Json> body = Json::parse(text);
  if (body && body->if_object() != nullptr) return check_members(*body->if_object(), inputs.members);
  if (inputs.members.empty()) return BadInput{{ErrorCode::invalid, "this route takes no body"}};
  return BadInput{body ? Error{ErrorCode::invalid, "the body must be a JSON object"} : body.error()};
}

}  // namespace

std::optional<BadInput> check_members(const Json::Object& given, const std::vector<BodyMember>& members) {
  std::set<std::string_view> seen;
  for (const auto& [name, value] : given) {
    const auto member = std::ranges::find(members, name, &BodyMember::name);
    if (member == members.end()) {
      std::vector<std::string> known(members.size());
      std::ranges::transform(members, known.begin(), &BodyMember::name);
      return not_taken("body member", name, known);
    }
    if (!seen.insert(name).second)
      return BadInput{{ErrorCode::invalid, "the body has " + quote(name) + " twice"}, name};
    if (value && !is_of_kind(value, member->kind)) {
      return BadInput{
          {ErrorCode::invalid, fmt::format("the body's {} must be {}", quote(name), kKindsInWords.at(member->kind))},
          name};
    }
  }
  return std::nullopt;
}

// A read may ignore a conditional header: it then answers in full, which caches and browsers expect.
std::optional<BadInput> check_inputs(const Request& request, const Inputs& inputs) {
  if (std::optional<BadInput> unknown = check_parameters(request, inputs)) return unknown;
  if (!inputs.conditions && !request.only_reads()) {
    if (const std::optional<std::string_view> name = conditional_header_in(request)) {
      return BadInput{
          {ErrorCode::invalid,
           fmt::format("this route cannot honour {}, which is only for plain objects; nothing was changed", *name)}};
    }
  }
  return inputs.any_body || request.body.empty() ? std::nullopt : check_body(request.body, inputs);
}

}  // namespace kindred::http
