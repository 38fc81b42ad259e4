#include "mdc_repl/replication/removal_records.h"

#include <algorithm>

#include "base/ascii.h"
#include "mdc_repl/replication/removal_marks.h"
#include "node/replica/actors.h"

namespace kindred::replication {
namespace {

// Each setting's stamp is a time or a counter, so the highest wins. docs/formats.md lists the keys.
constexpr const char* kHorizon = "horizon";
constexpr const char* kRecorded = "horizons-recorded";
constexpr const char* kRemovedWithout = "removed-without";
constexpr const char* kRemovedOwn = "removed-own";

constexpr ClusterId kEveryCluster{0};

// Past this many actors in a slot, one time stands for the rest, under kOtherActors.
constexpr std::size_t kActorsRecorded = 256;
constexpr ActorId kOtherActors{0};
constexpr std::size_t kOwnActorsRecorded = 4096;  // For the whole cluster.

std::uint64_t stamp_for(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }
WallTime time_for(std::uint64_t stamp) { return WallTime(Duration(static_cast<std::int64_t>(stamp))); }

std::uint64_t stamp_at(const Settings& settings, const SettingKey& key) {
  const auto found = settings.entries.find(key);
  return found == settings.entries.end() ? 0 : found->second.stamp;
}

void raise_stamp(const Settings& held, const SettingKey& key, std::uint64_t stamp, Settings& updates) {
  if (stamp > std::max(stamp_at(held, key), stamp_at(updates, key))) updates.entries[key] = {stamp, ""};
}

SettingKey horizon_key(BucketSlot slot, const char* part) { return {kHorizon, std::to_string(slot), part}; }

SettingKey without_key(ClusterId cluster, BucketSlot slot) {
  return {kRemovedWithout, std::to_string(static_cast<std::uint64_t>(cluster)), std::to_string(slot)};
}

SettingKey with_actor(SettingKey key, ActorId actor) {
  key.push_back(std::to_string(static_cast<std::uint64_t>(actor)));
  return key;
}

Horizon stored_horizon(const Settings& settings, BucketSlot slot) {
  return {time_for(stamp_at(settings, horizon_key(slot, "written"))),
          stamp_at(settings, horizon_key(slot, "imported"))};
}

// A data folder may come from a release that removed tombstones and kept no horizons.
Horizons unrecorded_horizons(const ShardContext& shard) {
  if (shard.view->settings->entries.contains({kRecorded}) || removal_mark(*shard.view) == 0) return {};
  return {{kEveryBucket, Horizon::all_before(shard.latest_time())}};
}

std::vector<ClusterId> formerly_linked(LinkedClusters& clusters) {
  std::vector<ClusterId> former = known_clusters(*clusters.local().view->settings);
  std::erase_if(former, [&clusters](ClusterId cluster) { return clusters.find(cluster) != nullptr; });
  return former;
}

std::vector<ClusterId> clusters_left_out(LinkedClusters& clusters, bool replicated) {
  return replicated && !clusters.all().empty() ? formerly_linked(clusters) : std::vector{kEveryCluster};
}

void record_without(const ClusterView& view, const SettingKey& key, const RemovedTombstones& removed,
                    Settings& updates) {
  const Settings& held = *view.settings;
  raise_stamp(held, key, stamp_for(removed.written), updates);
  std::size_t recorded = held.below(key).size();
  for (const auto& [actor, counter] : removed.covered) {
    if (is_actor_of_member(*view.config, actor)) continue;
    const SettingKey actor_key = with_actor(key, actor);
    if (held.entries.contains(actor_key) || ++recorded <= kActorsRecorded) {
      raise_stamp(held, actor_key, counter, updates);
    } else {
      raise_stamp(held, with_actor(key, kOtherActors), stamp_for(removed.written), updates);
    }
  }
}

void record_own(const ClusterView& view, const Removal& removal, Settings& updates) {
  const Settings& held = *view.settings;
  std::size_t recorded = held.below({kRemovedOwn}).size();
  for (const auto& [slot, removed] : removal) {
    for (const auto& [actor, counter] : removed.covered) {
      if (!is_actor_of_member(*view.config, actor)) continue;
      const SettingKey key = with_actor({kRemovedOwn}, actor);
      const bool fits = held.entries.contains(key) || updates.entries.contains(key) || ++recorded <= kOwnActorsRecorded;
      fits ? raise_stamp(held, key, counter, updates)
           : raise_stamp(held, with_actor({kRemovedOwn}, kOtherActors), 1, updates);
    }
  }
}

}  // namespace

Horizons horizons_of(const ShardContext& shard) {
  Horizons horizons = unrecorded_horizons(shard);
  for (const auto& [rest, value] : shard.view->settings->below({kHorizon})) {
    const std::optional<BucketSlot> slot = rest.empty() ? std::nullopt : parse_integer<BucketSlot>(rest.front());
    if (slot) horizons[*slot].raise_to(stored_horizon(*shard.view->settings, *slot));
  }
  return horizons;
}

Horizon horizon_of(const ShardContext& shard, const BucketId& bucket) {
  Horizon horizon = horizon_of(unrecorded_horizons(shard), bucket);
  for (const BucketSlot slot : {slot_of(bucket), kEveryBucket}) {
    horizon.raise_to(stored_horizon(*shard.view->settings, slot));
  }
  return horizon;
}

Settings horizon_updates(const ClusterView& view, const Horizons& horizons) {
  Settings updates;
  for (const auto& [slot, horizon] : horizons) {
    raise_stamp(*view.settings, horizon_key(slot, "written"), stamp_for(horizon.written), updates);
    raise_stamp(*view.settings, horizon_key(slot, "imported"), horizon.imported, updates);
  }
  return updates;
}

Settings initial_removal_records(LinkedClusters& clusters) {
  const ShardContext& shard = clusters.local();
  const Horizons unrecorded = unrecorded_horizons(shard);
  Settings updates = horizon_updates(*shard.view, unrecorded);
  for (const auto& [slot, horizon] : unrecorded) {
    for (const ClusterId cluster : formerly_linked(clusters)) {
      raise_stamp(*shard.view->settings, without_key(cluster, slot), stamp_for(horizon.written), updates);
    }
  }
  raise_stamp(*shard.view->settings, {kRecorded}, 1, updates);
  return updates;
}

void record_earlier_removals(LinkedClusters& clusters) {
  clusters.local().view.when_ready([&clusters](const Status& ready) {
    if (!ready || unrecorded_horizons(clusters.local()).empty()) return;
    spread_settings(clusters.local(), initial_removal_records(clusters)).then([](const Status&) {});  // Gossip retries.
  });
}

Async<Ok> record_removal(LinkedClusters& clusters, const Removal& removal, bool replicated) {
  const ClusterView& view = *clusters.local().view;
  Horizons horizons;
  for (const auto& [slot, removed] : removal) {
    const auto imported = removed.covered.find(kRiakImporter);
    horizons[slot] = {removed.written, imported == removed.covered.end() ? 0 : imported->second};
  }
  Settings updates = horizon_updates(view, horizons);
  record_own(view, removal, updates);
  for (const ClusterId cluster : clusters_left_out(clusters, replicated)) {
    for (const auto& [slot, removed] : removal) record_without(view, without_key(cluster, slot), removed, updates);
  }
  return spread_settings(clusters.local(), std::move(updates));
}

bool has_removed_without(const Settings& settings, ClusterId cluster) {
  const auto recorded = [&settings](ClusterId left_out) {
    const SettingKey first = without_key(left_out, 0);
    const auto entry = settings.entries.lower_bound(first);
    return entry != settings.entries.end() && entry->first.size() > 1 && entry->first[0] == first[0] &&
           entry->first[1] == first[1];
  };
  return recorded(cluster) || recorded(kEveryCluster);
}

WallTime removed_without(const Settings& settings, ClusterId cluster, const BucketId& bucket) {
  const BucketSlot slot = slot_of(bucket);
  return time_for(
      std::max({stamp_at(settings, without_key(cluster, slot)), stamp_at(settings, without_key(cluster, kEveryBucket)),
                stamp_at(settings, without_key(kEveryCluster, slot))}));
}

bool may_have_covered(const Settings& settings, ClusterId cluster, const BucketId& bucket, const Sibling& sibling) {
  const auto covered = [&](ClusterId left_out) {
    const SettingKey key = without_key(left_out, slot_of(bucket));
    const std::uint64_t others = stamp_at(settings, with_actor(key, kOtherActors));
    return sibling.dot.counter <= stamp_at(settings, with_actor(key, sibling.dot.actor)) ||
           (others > 0 && stamp_for(sibling.written) <= others);
  };
  return covered(cluster) || covered(kEveryCluster);
}

Coverage coverage_of_own(const Settings& settings, Dot dot) {
  const std::uint64_t highest = stamp_at(settings, with_actor({kRemovedOwn}, dot.actor));
  if (dot.counter <= highest) return Coverage::covered;
  const bool unrecorded = highest == 0 && stamp_at(settings, with_actor({kRemovedOwn}, kOtherActors)) > 0;
  return unrecorded ? Coverage::unknown : Coverage::not_covered;
}

bool is_actor_of_member(const ClusterConfig& config, ActorId actor) {
  return std::ranges::any_of(config.members, [actor](const Member& member) { return is_actor_of(member.id, actor); });
}

}  // namespace kindred::replication
