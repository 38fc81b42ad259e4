#include "node/view/stored_properties.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

ClusterView with_property(ClusterView view, const BucketId& bucket, const std::string& name, const std::string& json) {
  SettingKey key = bucket_settings(*view.config, bucket);
  key.push_back(name);
  auto settings = std::make_shared<SettingsTable>(*view.settings);
  settings->set(key, {settings->at(key).stamp + 1, json});
  view.settings = settings;
  return view;
}

TEST_CASE("a change of one property copies no other, and calls for no pass over the buckets") {
  const BucketId first{.name = "first"};
  const BucketId second{.name = "second"};
  const ClusterView before = with_property({}, first, "n_val", "2");
  const ClusterView after = with_property(before, second, "allow_mult", "true");
  SettingKey key = bucket_settings(*before.config, first);
  key.emplace_back("n_val");
  CHECK(after.settings->find(key) == before.settings->find(key));
  CHECK(keeps_siblings(after, second));
  CHECK_FALSE(keeps_siblings(before, second));
  for (const auto property : {IndexedProperty::n_val, IndexedProperty::repl, IndexedProperty::document_kind}) {
    CHECK_FALSE(may_differ(property, before, after));
  }
  CHECK(may_differ(IndexedProperty::n_val, after, with_property(after, second, "n_val", "1")));
  CHECK(may_differ(IndexedProperty::repl, after, with_property(after, second, "repl", "false")));
  CHECK(may_differ(IndexedProperty::document_kind, after, with_property(after, second, "document_kind", "0")));
  CHECK(wanted_copies(after).of(first) == 2);
}

}  // namespace
}  // namespace kindred
