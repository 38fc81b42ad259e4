#include "api/http/conditional_headers.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/ascii.h"
#include "base/text.h"
#include "proto/base64.h"

namespace kindred::http {
namespace {

constexpr std::string_view kConditionalHeaders[] = {"If-Match",          "If-None-Match", "If-Unmodified-Since",
                                                    "If-Modified-Since", "If-Range",      kIfNotModifiedHeader};

// Weak tags count as strong ones, because a sibling's bytes never change.
std::optional<std::vector<std::string>> entity_tags_in(const std::optional<std::string>& header) {
  if (!header) return std::nullopt;
  std::vector<std::string> tags;
  for (const std::string_view item : split(*header, ",")) {
    std::string& tag = tags.emplace_back(trimmed(item));
    if (tag.starts_with("W/")) tag.erase(0, 2);
    std::erase(tag, '"');
  }
  return tags;
}

// The parts of a multipart reply give their tags without quotes, as Riak's do, so those are taken too.
bool is_list_of_entity_tags(const std::string& header) {
  static const RE2 kTags(R"re((?:\*|(?:W/)?"[^"]+"|\w+)(?:\s*,\s*(?:\*|(?:W/)?"[^"]+"|\w+))*)re", RE2::Latin1);
  return RE2::FullMatch(header, kTags);
}

Error bad_condition(std::string_view name, std::string_view fault) {
  return {ErrorCode::invalid, fmt::format("the header {} {}; nothing was changed", name, fault)};
}

Result<Conditions> for_write(const Request& request, Conditions conditions) {
  for (const std::string_view name : {"If-Modified-Since", "If-Range"}) {
    if (request.header(name)) return bad_condition(name, "is only for reads");
  }
  for (const std::string_view name : {"If-Match", "If-None-Match"}) {
    if (const auto tags = request.header(name); tags && !is_list_of_entity_tags(*tags)) {
      return bad_condition(name, "must be * or an ETag, not " + quote(*tags));
    }
  }
  if (const auto date = request.header("If-Unmodified-Since"); date && !conditions.must_be.as_of) {
    return bad_condition("If-Unmodified-Since", "must be a date such as Last-Modified gives, not " + quote(*date));
  }
  const std::optional<std::string> context = request.header(kIfNotModifiedHeader);
  if (!context) return conditions;
  if (conditions.must_be.given()) {
    return bad_condition(kIfNotModifiedHeader, "cannot go with If-Match or If-Unmodified-Since");
  }
  conditions.must_be.context = from_base64(*context);
  if (!conditions.must_be.context.value_or("").empty()) return conditions;
  return bad_condition(kIfNotModifiedHeader, "must be the X-Riak-Vclock of a read");
}

}  // namespace

std::optional<std::string_view> conditional_header_in(const Request& request) {
  for (const std::string_view name : kConditionalHeaders) {
    if (request.header(name)) return name;
  }
  return std::nullopt;
}

Result<Conditions> conditions_in(const Request& request) {
  Conditions conditions{.must_be = {.entity_tags = entity_tags_in(request.header("If-Match"))},
                        .must_not_be = {.entity_tags = entity_tags_in(request.header("If-None-Match"))}};
  if (const auto date = request.header("If-Unmodified-Since")) conditions.must_be.as_of = parse_date(*date);
  if (!request.only_reads()) return for_write(request, std::move(conditions));
  if (const auto date = request.header("If-Modified-Since")) conditions.must_not_be.as_of = parse_date(*date);
  return conditions;
}

}  // namespace kindred::http
