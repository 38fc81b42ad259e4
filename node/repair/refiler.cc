#include "node/repair/refiler.h"

#include <xxhash.h>

#include "node/cluster/stored_properties.h"
#include "node/runtime/async.h"
#include "node/storage/versions.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kExpiryPage = 1024;

std::string fingerprint(const ClusterView& view) {
  const std::string settings = codec::encode(view.config->placement.copies) + replication_choices(view);
  return std::to_string(XXH3_64bits(settings.data(), settings.size()));
}

}  // namespace

Refiler::Refiler(ShardContext& shard, Store& store)
    : shard_(shard),
      store_(store),
      regrouping_(shard.loop, shard.log, "regrouping", std::chrono::minutes(1),
                  [this](const Callback<Ok>& done) { regroup(done); }),
      expiring_(shard.loop, shard.log, "expiry", std::chrono::seconds(1), [this](Callback<Ok> done) {
        repeat(
            shard_.loop, [this](const Callback<Next>& next) { expire(next); }, std::move(done));
      }) {
  note_settings();
  store_.on_rewound([this] {
    ++changes_;
    note_settings();
  });
  shard_.view.subscribe([this](const ClusterView& before) {
    if (before.config != shard_.view->config || before.settings != shard_.view->settings) note_settings();
  });
}

void Refiler::note_settings() {
  std::string wanted = fingerprint(*shard_.view);
  if (wanted != wanted_) ++changes_;
  wanted_ = std::move(wanted);
  if (groups_are_right()) return;
  // Keys are filed the new way from now on, so a return to the old settings would need a pass as well.
  store_.change_state([](StoreState& state) { state.filed_under.clear(); });
  regrouping_.wake();
}

void Refiler::regroup(const Callback<Ok>& done) {
  if (groups_are_right()) return done(Ok{});
  const auto visit = [this](std::vector<KeyVersion> versions, Callback<Ok> next) {
    std::erase_if(versions, [this](const KeyVersion& v) { return v.version.group == store_.group_of(v.key.bucket); });
    in_slices(
        shard_.loop, versions.size(), [this, versions](std::size_t i) { return store_.refile(versions[i].key); },
        std::move(next));
  };
  const std::vector<Arc> arcs = arcs_of(shard_);
  const auto one_arc = [this, arcs, visit](std::size_t index, Callback<Ok> next) {
    for_each_version_page(shard_.loop, store_, arcs[index], visit, std::move(next));
  };
  for_each_index(arcs.size(), 1, one_arc, on_success<Ok>(done, [this, done, changes = changes_](Ok) {
                   if (changes == changes_)
                     store_.change_state([this](StoreState& state) { state.filed_under = wanted_; });
                   done(Ok{});
                 }));
}

void Refiler::expire(const Callback<Next>& next) {
  const std::string table = RowName(Table::expiry).tail();
  const std::string end = RowName(Table::expiry).number(shard_.earliest_time().time_since_epoch().count(), 8).tail();
  const auto walk = [table, end](Cursor& cursor) -> Result<std::vector<ObjectKey>> {
    std::vector<ObjectKey> keys;
    for (cursor.seek(table); cursor.valid() && cursor.row() < end && keys.size() < kExpiryPage; cursor.next()) {
      keys.push_back(RowParts(cursor.row().substr(end.size())).key());
    }
    return keys;
  };
  store_.database().scan<std::vector<ObjectKey>>(
      walk, on_success<std::vector<ObjectKey>>(next, [this, next](const std::vector<ObjectKey>& keys) {
        in_slices(
            shard_.loop, keys.size(), [this, keys](std::size_t index) { return store_.refile(keys[index]); },
            then_say(keys.size() == kExpiryPage ? Next::again : Next::stop, next));
      }));
}

}  // namespace kindred
