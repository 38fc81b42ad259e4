#include "node/service/conditions.h"

#include <algorithm>

#include "proto/context.h"

namespace kindred {

Conditions Conditions::from_flags(bool if_none_match, bool if_not_modified, const std::string& context) {
  Conditions conditions;
  if (if_not_modified) conditions.must_be.context = context;
  if (if_none_match) conditions.must_not_be.entity_tags = {{std::string(kAnyTag)}};
  return conditions;
}

bool Conditions::need_absence() const {
  return must_not_be.entity_tags && std::ranges::count(*must_not_be.entity_tags, kAnyTag) > 0;
}

Result<bool> is_at(const NamedVersion& version, const ObjectKey& key, const ShownObject& current) {
  if (!version.given() || !current.found()) return false;
  if (version.entity_tags) {
    const std::string tag = current.entity_tag();
    return std::ranges::any_of(*version.entity_tags, [&](auto& named) { return named == tag || named == kAnyTag; });
  }
  if (!version.context) return std::chrono::floor<std::chrono::seconds>(current.last_modified()) <= *version.as_of;

  // Replicas that hold the same siblings may have different clocks, so equal clocks would be too much to ask.
  const Result<VectorClock> seen = decode_context(key, *version.context);
  if (!seen) return seen.error();
  return std::ranges::all_of(current.siblings, [&](const Sibling& sibling) { return seen->covers(sibling.dot); });
}

Status check_conditions(const Conditions& conditions, const ObjectKey& key, const ShownObject& current) {
  const Result<bool> wanted = is_at(conditions.must_be, key, current);
  if (!wanted) return wanted.error();
  // HTTP ignores a date where there is nothing to compare it with.
  const bool applies =
      current.found() ? conditions.must_be.given() : conditions.must_be.entity_tags || conditions.must_be.context;
  if (applies && !*wanted) {
    return Error{ErrorCode::precondition_failed, current.found() ? "modified" : "notfound"};
  }
  const Result<bool> unwanted = is_at(conditions.must_not_be, key, current);
  if (!unwanted) return unwanted.error();
  if (*unwanted) return Error{ErrorCode::precondition_failed, "match_found"};
  return Ok{};
}

}  // namespace kindred
