#include "node/service/properties.h"

#include "base/text.h"
#include "node/cluster/changes.h"
#include "node/service/property_schema.h"
#include "node/service/service.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

SettingKey joined(SettingKey prefix, const SettingKey& rest) {
  prefix.insert(prefix.end(), rest.begin(), rest.end());
  return prefix;
}

void apply(Service& service, std::vector<SettingChange> changes, Callback<Ok> done) {
  if (changes.empty()) return done(Ok{});
  change_settings(service.shard(), std::move(changes), std::move(done));
}

void store(Service& service, const SettingKey& prefix, const Result<Properties>& checked, Callback<Ok> done) {
  if (!checked) return done(checked.error());
  std::vector<SettingChange> changes;
  for (const auto& [name, value] : *checked) changes.push_back({joined(prefix, {name}), value});
  apply(service, std::move(changes), std::move(done));
}

Json::Object shown(const ClusterView& view, const std::string& type, const Properties& stored) {
  Json::Object properties = *with_defaults(type, stored).if_object();
  if (type != kDefaultType) {
    properties.emplace_back("active", true);
    properties.emplace_back("claimant", view.config->members.front().name);
  }
  return properties;
}

// Clients match the texts for an unknown type, and Riak has one for each request.
Error reworded(Error error, std::string unknown_type_message) {
  if (error.code == ErrorCode::unknown_type) error.message = std::move(unknown_type_message);
  return error;
}

}  // namespace

Result<Json> bucket_properties(Service& service, const BucketId& bucket) {
  if (auto rules = service.rules_for(bucket); !rules) return rules.error();
  const ClusterView& view = *service.shard().view;
  Json::Object properties = shown(view, bucket.type, stored_properties(view, bucket));
  properties.emplace_back("name", bucket.name);
  return Json(std::move(properties));
}

void set_bucket_properties(Service& service, const BucketId& bucket, const Json& wanted, Callback<Ok> done) {
  if (auto rules = service.rules_for(bucket); !rules) return done(rules.error());
  const ClusterView& view = *service.shard().view;
  store(service, bucket_settings(*view.config, bucket),
        check_property_changes(bucket.type, stored_properties(view, bucket), wanted), std::move(done));
}

void reset_bucket_properties(Service& service, const BucketId& bucket, Callback<Ok> done) {
  if (auto rules = service.rules_for(bucket); !rules) return done(rules.error());
  const ClusterView& view = *service.shard().view;
  const SettingKey prefix = bucket_settings(*view.config, bucket);
  std::vector<SettingChange> changes;
  for (const auto& [rest, value] : view.settings->below(prefix)) {
    // The documents stay, and without their kind the next plain put would replace all of one's siblings.
    if (rest != SettingKey{std::string(kDocumentKindProperty)}) changes.push_back({joined(prefix, rest), {}});
  }
  apply(service, std::move(changes), std::move(done));
}

Result<Json> type_properties(Service& service, const std::string& type) {
  if (Status known = service.check_type(type); !known) {
    return reworded(known.error(), "Invalid bucket type: <<" + quote(type) + ">>");
  }
  const ClusterView& view = *service.shard().view;
  return Json(shown(view, type, stored_properties(view, type)));
}

void set_type_properties(Service& service, const std::string& type, const Json& wanted, Callback<Ok> done) {
  if (Status known = service.check_type(type); !known) {
    return done(reworded(known.error(), "Invalid bucket properties: not_active"));
  }
  if (type == kDefaultType) return done(Error{ErrorCode::invalid, "Invalid bucket properties: no_default_update"});
  const ClusterView& view = *service.shard().view;
  store(service, type_settings(*view.config, type), check_property_changes(type, stored_properties(view, type), wanted),
        std::move(done));
}

}  // namespace kindred
