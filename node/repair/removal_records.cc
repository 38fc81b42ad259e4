#include "node/repair/removal_records.h"

#include <algorithm>

#include "base/ascii.h"
#include "node/replica/actors.h"

namespace kindred {
namespace {

// Each setting's stamp is a time or a counter, so the highest wins. docs/formats.md lists the keys.
constexpr const char* kHorizon = "horizon";
constexpr const char* kRecorded = "horizons-recorded";
constexpr const char* kRemovedWithout = "removed-without";
constexpr const char* kRemovedOwn = "removed-own";

// Past this many actors in a slot, one time stands for the rest, under kOtherActors.
constexpr std::size_t kActorsRecorded = 256;
constexpr ActorId kOtherActors{0};
constexpr std::size_t kOwnActorsRecorded = 4096;  // For the whole cluster.

std::uint64_t stamp_for(WallTime time) { return static_cast<std::uint64_t>(time.time_since_epoch().count()); }
WallTime time_for(std::uint64_t stamp) { return WallTime(Duration(static_cast<std::int64_t>(stamp))); }

std::uint64_t stamp_at(const SettingsTable& settings, const SettingKey& key) { return settings.at(key).stamp; }

void raise_stamp(const SettingsTable& held, const SettingKey& key, std::uint64_t stamp, Settings& updates) {
  if (stamp <= stamp_at(held, key)) return;
  Setting& update = updates.entries[key];
  update = {std::max(update.stamp, stamp), ""};
}

SettingKey horizon_key(BucketSlot slot, const char* part) { return {kHorizon, std::to_string(slot), part}; }

SettingKey without_key(ClusterId cluster, BucketSlot slot) {
  return {kRemovedWithout, std::to_string(static_cast<std::uint64_t>(cluster)), std::to_string(slot)};
}

SettingKey with_actor(SettingKey key, ActorId actor) {
  key.push_back(std::to_string(static_cast<std::uint64_t>(actor)));
  return key;
}

Horizon stored_horizon(const SettingsTable& settings, BucketSlot slot) {
  return {time_for(stamp_at(settings, horizon_key(slot, "written"))),
          stamp_at(settings, horizon_key(slot, "imported"))};
}

// A data folder may come from a release that removed tombstones and kept no horizons.
Horizons unrecorded_horizons(const ShardContext& shard) {
  if (!has_unrecorded_removals(*shard.view)) return {};
  return {{kEveryBucket, Horizon::all_before(shard.latest_time())}};
}

void record_without(const ClusterView& view, const SettingKey& key, const RemovedTombstones& removed,
                    Settings& updates) {
  const SettingsTable& held = *view.settings;
  raise_stamp(held, key, stamp_for(removed.written), updates);
  std::size_t recorded = held.below(key).size();
  for (const auto& [actor, counter] : removed.covered) {
    if (is_actor_of_member(*view.config, actor)) continue;
    const SettingKey actor_key = with_actor(key, actor);
    if (held.has_record(actor_key) || ++recorded <= kActorsRecorded) {
      raise_stamp(held, actor_key, counter, updates);
    } else {
      raise_stamp(held, with_actor(key, kOtherActors), stamp_for(removed.written), updates);
    }
  }
}

void record_own(const ClusterView& view, const Removal& removal, Settings& updates) {
  const SettingsTable& held = *view.settings;
  std::size_t recorded = held.below({kRemovedOwn}).size();
  for (const auto& [slot, removed] : removal) {
    for (const auto& [actor, counter] : removed.covered) {
      if (!is_actor_of_member(*view.config, actor)) continue;
      const SettingKey key = with_actor({kRemovedOwn}, actor);
      const bool fits = held.has_record(key) || updates.entries.contains(key) || ++recorded <= kOwnActorsRecorded;
      fits ? raise_stamp(held, key, counter, updates)
           : raise_stamp(held, with_actor({kRemovedOwn}, kOtherActors), 1, updates);
    }
  }
}

}  // namespace

// Every member is told a higher epoch for every store before any tombstone goes. The settings below `mark` hold them.
std::uint64_t removal_mark(const ClusterView& view) {
  std::uint64_t sum = 0;
  view.settings->for_each({"mark"}, [&sum](const SettingKey&, const Setting& mark) { sum += mark.stamp; });
  return sum;
}

bool has_unrecorded_removals(const ClusterView& view) {
  return !view.settings->has_record({kRecorded}) && removal_mark(view) > 0;
}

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

Settings initial_removal_records(const ShardContext& shard, const std::vector<ClusterId>& formerly_linked) {
  const Horizons unrecorded = unrecorded_horizons(shard);
  Settings updates = horizon_updates(*shard.view, unrecorded);
  for (const auto& [slot, horizon] : unrecorded) {
    for (const ClusterId cluster : formerly_linked) {
      raise_stamp(*shard.view->settings, without_key(cluster, slot), stamp_for(horizon.written), updates);
    }
  }
  raise_stamp(*shard.view->settings, {kRecorded}, 1, updates);
  return updates;
}

Settings removal_records(const ClusterView& view, const Removal& removal, const std::vector<ClusterId>& left_out) {
  Horizons horizons;
  for (const auto& [slot, removed] : removal) {
    const auto imported = removed.covered.find(kRiakImporter);
    horizons[slot] = {removed.written, imported == removed.covered.end() ? 0 : imported->second};
  }
  Settings updates = horizon_updates(view, horizons);
  record_own(view, removal, updates);
  for (const ClusterId cluster : left_out) {
    for (const auto& [slot, removed] : removal) record_without(view, without_key(cluster, slot), removed, updates);
  }
  return updates;
}

bool has_removed_without(const SettingsTable& settings, ClusterId cluster) {
  const auto recorded = [&settings](ClusterId left_out) {
    const SettingKey first = without_key(left_out, 0);
    bool found = false;
    settings.for_each({first[0], first[1]}, [&found](const SettingKey&, const Setting&) { found = true; });
    return found;
  };
  return recorded(cluster) || recorded(kEveryCluster);
}

WallTime removed_without(const SettingsTable& settings, ClusterId cluster, const BucketId& bucket) {
  const BucketSlot slot = slot_of(bucket);
  return time_for(
      std::max({stamp_at(settings, without_key(cluster, slot)), stamp_at(settings, without_key(cluster, kEveryBucket)),
                stamp_at(settings, without_key(kEveryCluster, slot))}));
}

bool may_have_covered(const SettingsTable& settings, ClusterId cluster, const BucketId& bucket,
                      const Sibling& sibling) {
  const auto covered = [&](ClusterId left_out) {
    const SettingKey key = without_key(left_out, slot_of(bucket));
    const std::uint64_t others = stamp_at(settings, with_actor(key, kOtherActors));
    return sibling.dot.counter <= stamp_at(settings, with_actor(key, sibling.dot.actor)) ||
           (others > 0 && stamp_for(sibling.written) <= others);
  };
  return covered(cluster) || covered(kEveryCluster);
}

Coverage coverage_of_own(const SettingsTable& settings, Dot dot) {
  const std::uint64_t highest = stamp_at(settings, with_actor({kRemovedOwn}, dot.actor));
  if (dot.counter <= highest) return Coverage::covered;
  const bool unrecorded = highest == 0 && stamp_at(settings, with_actor({kRemovedOwn}, kOtherActors)) > 0;
  return unrecorded ? Coverage::unknown : Coverage::not_covered;
}

bool may_have_been_deleted(const ShardContext& shard, const BucketId& bucket, const Sibling& sibling) {
  // A delete that was applied by a replica without the value is stamped by that node's clock alone.
  constexpr Duration kClockSlack = std::chrono::hours(1);
  const ClusterView& view = *shard.view;
  const SettingsTable& settings = *view.settings;
  const WallTime horizon = horizon_of(shard, bucket).written;
  if (horizon == WallTime() || sibling.written > horizon + kClockSlack) return false;
  const Coverage own = coverage_of_own(settings, sibling.dot);
  if (own == Coverage::covered || may_have_covered(settings, kEveryCluster, bucket, sibling)) return true;
  if (sibling.written > horizon) return false;

  // The records name no actors for these removals, so only the time is left to go by.
  const WallTime unrecorded = stored_horizon(settings, kEveryBucket).written;
  bool was_linked = false;
  settings.for_each({"replication"}, [&was_linked](const SettingKey&, const Setting&) { was_linked = true; });
  return own == Coverage::unknown || has_unrecorded_removals(view) || sibling.written <= unrecorded ||
         (was_linked && !is_actor_of_member(*view.config, sibling.dot.actor));
}

bool is_actor_of_member(const ClusterConfig& config, ActorId actor) {
  return std::ranges::any_of(config.members, [actor](const Member& member) { return is_actor_of(member.id, actor); });
}

}  // namespace kindred
