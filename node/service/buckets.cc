#include "node/service/buckets.h"

#include <set>

#include "base/text.h"
#include "node/runtime/async.h"
#include "node/service/document_bucket.h"
#include "node/service/listings.h"
#include "node/service/properties.h"
#include "node/service/property_schema.h"
#include "node/service/service.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

// Judges the properties as if the bucket had its kind already, so that a refusal comes before any change.
Status check_new_properties(const ClusterView& view, const BucketId& bucket, const std::optional<std::string>& kind,
                            const Json& wanted) {
  if (wanted[kDocumentKindProperty]) return Error{ErrorCode::invalid, "give the document_kind as the bucket's kind"};
  Properties stored = stored_properties(view, bucket);
  if (kind) {
    stored[std::string(kDocumentKindProperty)] = Json(*kind).dump();
    stored["allow_mult"] = "true";
  }
  const Result<Properties> checked = check_property_changes(bucket.type, stored, wanted);
  if (!checked) return checked.error();
  for (const auto& [rest, value] : view.settings->below(bucket_settings(*view.config, bucket))) {
    const auto given = checked->find(rest.front());
    if (given == checked->end() || given->second == value) continue;
    return Error{ErrorCode::conflict, fmt::format("{} exists, and its {} is {}; change that with `kindred bucket set`",
                                                  describe(bucket), given->first, value)};
  }
  return Ok{};
}

}  // namespace

void list_known_buckets(Service& service, const std::string& type, Callback<std::vector<std::string>> done) {
  const Result<Pages<std::string>> with_keys = list_buckets(service, type, {}, true);
  if (!with_keys) return done(with_keys.error());
  gather_pages(*with_keys, on_success<Page<std::string>>(done, [&service, type, done](const Page<std::string>& all) {
    std::set<std::string> names(all.items.begin(), all.items.end());
    const ClusterView& view = *service.shard().view;
    SettingKey prefix = bucket_settings(*view.config, {type, ""});
    prefix.pop_back();
    view.settings->for_each(prefix, [&](const SettingKey& key, const Setting& setting) {
      if (setting.value) names.insert(key.at(prefix.size()));
    });
    done(std::vector(names.begin(), names.end()));
  }));
}

void create_bucket(Service& service, const BucketId& bucket, const std::optional<std::string>& kind,
                   const Json& properties, Callback<Ok> done) {
  const Result<Json> present = bucket_properties(service, bucket);
  if (!present) return done(present.error());
  Json::Object wanted = properties.if_object() != nullptr ? *properties.if_object() : Json::Object();
  // With no property of its own it would not be known until it has a key.
  if (wanted.empty() && !kind) wanted.emplace_back("allow_mult", (*present)["allow_mult"]);
  if (Status sound = check_new_properties(*service.shard().view, bucket, kind, wanted); !sound) return done(sound);
  if (!kind) return set_bucket_properties(service, bucket, wanted, std::move(done));
  create_document_bucket(service, bucket, *kind, on_success<Ok>(done, [&service, bucket, wanted, done](Ok) {
                           set_bucket_properties(service, bucket, wanted, done);
                         }));
}

}  // namespace kindred
