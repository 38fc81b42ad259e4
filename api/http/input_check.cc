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

// Parsed JSON can be many times the size of its text.
constexpr std::size_t kLargestJsonBody = std::size_t{64} * 1024;

// In BodyMember::Kind's order.
constexpr std::array kKindsInWords{"true or false", "a string", "a whole number", "a list", "an object"};

Error not_taken(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  const std::string names = known.empty() ? "none" : fmt::format("only {}", fmt::join(known, ", "));
  return {ErrorCode::invalid, fmt::format("this route has no {} {}; it takes {}", what, quote(name), names)};
}

// Whether the parameter is meant to limit or alter a write, so that ignoring it would do harm. None of Riak's
// clients sends these with a write.
bool alters_a_write(std::string_view parameter) {
  constexpr std::array kNames{"dryrun", "ttl", "vtag", "vclock", "method", "ifmatch", "ifnonematch", "ifnotmodified"};
  std::string name = lower_case(parameter);
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  return std::ranges::count(kNames, name) > 0;
}

Status check_parameters(const Request& request, const Inputs& inputs) {
  for (const auto& [name, value] : request.parameters) {
    if (std::ranges::count(inputs.parameters, name) > 0) continue;
    if (!inputs.from_riak) return not_taken("parameter", name, inputs.parameters);
    if (!request.only_reads() && alters_a_write(name)) {
      return Error{ErrorCode::invalid, fmt::format("this route has no parameter {}; nothing was changed", quote(name))};
    }
  }
  return Ok{};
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

Status check_members(const Json::Object& given, const std::vector<BodyMember>& members) {
  std::set<std::string_view> seen;
  for (const auto& [name, value] : given) {
    const auto member = std::ranges::find(members, name, &BodyMember::name);
    if (member == members.end()) {
      std::vector<std::string> known(members.size());
      std::ranges::transform(members, known.begin(), &BodyMember::name);
      return not_taken("body member", name, known);
    }
    if (!seen.insert(name).second) return Error{ErrorCode::invalid, "the body has " + quote(name) + " twice"};
    if (value && !is_of_kind(value, member->kind)) {
      return Error{ErrorCode::invalid,
                   fmt::format("the body's {} must be {}", quote(name), kKindsInWords.at(member->kind))};
    }
  }
  return Ok{};
}

Status check_body(const std::string& text, const std::vector<BodyMember>& members) {
  if (text.size() > kLargestJsonBody) return Error{ErrorCode::too_large, "the body may be at most 64 KiB of JSON"};
  const Result<Json> body = Json::parse(text);
  if (body && body->if_object() != nullptr) return check_members(*body->if_object(), members);
  if (members.empty()) return Error{ErrorCode::invalid, "this route takes no body"};
  return body ? Error{ErrorCode::invalid, "the body must be a JSON object"} : body.error();
}

}  // namespace

// A read may ignore a conditional header: it then answers in full, which caches and browsers expect.
Status check_inputs(const Request& request, const Inputs& inputs) {
  if (Status known = check_parameters(request, inputs); !known) return known;
  if (!inputs.conditions && !request.only_reads()) {
    if (const std::optional<std::string_view> name = conditional_header_in(request)) {
      return Error{
          ErrorCode::invalid,
          fmt::format("this route cannot honour {}, which is only for plain objects; nothing was changed", *name)};
    }
  }
  return inputs.any_body || request.body.empty() ? Status(Ok{}) : check_body(request.body, inputs.members);
}

}  // namespace kindred::http
