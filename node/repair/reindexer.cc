#include "node/repair/reindexer.h"

#include <xxhash.h>

#include "node/store/sweeps.h"
#include "node/view/stored_properties.h"
#include "proto/codec.h"

namespace kindred {
namespace {

constexpr std::size_t kExpiryPage = 1024;

std::string fingerprint(const ClusterView& view) {
  const std::string settings = codec::encode(view.config->placement.copies) + replication_choices(view);
  return std::to_string(XXH3_64bits(settings.data(), settings.size()));
}

}  // namespace

Reindexer::Reindexer(ShardContext& shard, Store& store)
    : shard_(shard),
      store_(store),
      regrouping_(shard.loop, shard.log, "regrouping", std::chrono::minutes(1), [this] { return regroup(); }),
      expiring_(shard.loop, shard.log, "expiry", std::chrono::seconds(1), [this] { return expire(); }) {
  note_settings();
  store_.on_rewound([this] {
    ++changes_;
    note_settings();
  });
  shard_.view.subscribe([this](const ClusterView& before) {
    if (may_differ(IndexedProperty::repl, before, *shard_.view)) note_settings();
  });
}

void Reindexer::note_settings() {
  std::string wanted = fingerprint(*shard_.view);
  if (wanted != wanted_) ++changes_;
  wanted_ = std::move(wanted);
  if (groups_are_right()) return;
  // Keys are filed the new way from now on, so a return to the old settings would need a pass as well.
  store_.change_state([](StoreState& state) { state.filed_under.clear(); });
  regrouping_.wake();
}

Async<Ok> Reindexer::regroup() {
  if (groups_are_right()) co_return Ok{};
  const std::uint64_t changes = changes_;
  const auto visit = std::bind_front(&Reindexer::regroup_page, this);
  const std::vector<Arc> arcs = arcs_of(shard_);
  for (const Arc arc : arcs) co_await for_each_version_page(store_, arc, visit);
  if (changes == changes_) store_.change_state([this](StoreState& state) { state.filed_under = wanted_; });
  co_return Ok{};
}

Async<Ok> Reindexer::regroup_page(std::vector<KeyVersion> versions) {
  std::erase_if(versions, [this](const KeyVersion& v) { return v.version.group == store_.group_of(v.key.bucket); });
  co_return co_await fetching_each(store_, versions.size(),
                                   [&](std::size_t index) { return store_.reindex(versions[index].key); });
}

Async<Ok> Reindexer::expire() {
  for (;;) {
    const std::vector<ObjectKey> keys = co_await read_expired(store_, shard_.earliest_time(), kExpiryPage);
    co_await fetching_each(store_, keys.size(), [&](std::size_t index) { return store_.reindex(keys[index]); });
    if (keys.size() < kExpiryPage) co_return Ok{};
  }
}

}  // namespace kindred
