#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "node/runtime/coroutine.h"
#include "node/view/config.h"
#include "node/view/settings.h"
#include "node/view/shard_context.h"

// What a cluster remembers about the clusters that it is linked with. It is all kept in settings.
namespace kindred::replication {

// How this cluster sends to a destination.
struct LinkSettings {
  std::string name;
  WallTime since;
  bool paused = false;
  std::uint64_t bytes_per_second = 0;  // For all members together, before compression. Zero is no limit.
};

// A cluster that is a destination of this one, a source, or both.
struct LinkedCluster {
  ClusterConfig config;  // Its latest configuration that is known here, with its members' addresses at that time.
  std::optional<LinkSettings> outgoing;
  bool incoming = false;
};

using LinkedClusterMap = std::map<ClusterId, LinkedCluster>;

[[nodiscard]] LinkedClusterMap linked_clusters_in(const SettingsTable& settings);

// Holds the LinkSettings.
[[nodiscard]] SettingKey outgoing_key(ClusterId destination);

// Mirrors that source's outgoing setting for this cluster, with the same stamp, so its latest change wins here too.
[[nodiscard]] SettingKey incoming_key(ClusterId source);

// The stamp is the configuration's version, so the newest wins.
[[nodiscard]] Settings config_setting(const ClusterConfig& config);

// The configuration of a cluster that is or was linked.
[[nodiscard]] std::optional<ClusterConfig> known_config(const SettingsTable& settings, ClusterId cluster);

// The clusters that are or were linked.
[[nodiscard]] std::vector<ClusterId> known_clusters(const SettingsTable& settings);

// ViewFeed::when_ready() for a coroutine.
Async<Ok> when_ready(ShardContext& shard);

// Has every member that is up merge settings whose stamps are given, if there are any. It fails if one of them does.
Async<Ok> spread_settings(ShardContext& shard, Settings settings);

}  // namespace kindred::replication
