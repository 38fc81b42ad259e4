#include "mdc_repl/snapshot/property_plan.h"

#include <fmt/core.h>

#include "base/text.h"
#include "node/service/property_schema.h"

namespace kindred::snapshot {
namespace {

template <typename Key>
Properties properties_in(const std::map<Key, Properties>& all, const Key& key) {
  const auto found = all.find(key);
  return found == all.end() ? Properties{} : found->second;
}

Json::Object wanted_changes(const Properties& saved, const Properties& present, bool rewinding) {
  Json::Object changes;
  for (const auto& [name, text] : saved) {
    const auto set = present.find(name);
    if (set != present.end() && (!rewinding || set->second == text)) continue;
    if (Result<Json> value = Json::parse(text)) changes.emplace_back(name, *std::move(value));
  }
  return changes;
}

// These are fixed when a type is made, or can only be lowered, and objects are restored whatever they are.
Json::Object without_irreversible(Json::Object changes) {
  std::erase_if(changes, [](const auto& change) {
    return change.first == "placement_prefix" || change.first == "write_once" || change.first == "hll_precision";
  });
  return changes;
}

Status check_datatype(const std::string& type, const Properties& saved, const Properties& present) {
  const auto datatype = [&type](const Properties& stored) { return with_defaults(type, stored)["datatype"]; };
  if (datatype(saved) == datatype(present)) return Ok{};
  return Error{ErrorCode::conflict,
               fmt::format("bucket type {} has datatype {} in the cluster and {} in the saved data; delete it, or "
                           "choose the other types with --type",
                           quote(type), datatype(present).dump(), datatype(saved).dump())};
}

}  // namespace

std::string describe_step(const PropertyStep& step) {
  const std::string type = "bucket type " + quote(step.target.type);
  if (step.kind == PropertyStep::Kind::create_type) return "create " + type + " with " + step.properties.dump();
  return "set " + step.properties.dump() + " on " + (step.target.name.empty() ? type : describe(step.target));
}

Result<std::vector<PropertyStep>> plan_properties(const Catalog& saved, const Catalog& present, const Scope& scope,
                                                  bool rewinding) {
  std::vector<PropertyStep> steps;
  for (const auto& [type, properties] : saved.types) {
    if (!scope.touches(type)) continue;
    if (!present.has_type(type)) {
      steps.push_back({PropertyStep::Kind::create_type, {type, ""}, wanted_changes(properties, {}, rewinding)});
      continue;
    }
    const Properties set = properties_in(present.types, type);
    if (const Status same = check_datatype(type, properties, set); !same) return same.error();
    Json::Object changes = without_irreversible(wanted_changes(properties, set, rewinding));
    if (!changes.empty() && !scope.bucket)
      steps.push_back({PropertyStep::Kind::update_type, {type, ""}, std::move(changes)});
  }
  for (const auto& [bucket, properties] : saved.buckets) {
    if (!scope.touches(bucket) || scope.key) continue;
    Json::Object changes = wanted_changes(properties, properties_in(present.buckets, bucket), rewinding);
    if (present.has_type(bucket.type)) changes = without_irreversible(std::move(changes));
    if (!changes.empty()) steps.push_back({PropertyStep::Kind::update_bucket, bucket, std::move(changes)});
  }
  return steps;
}

}  // namespace kindred::snapshot
