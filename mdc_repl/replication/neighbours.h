#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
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
struct Neighbour {
  ClusterConfig chart;  // Its latest configuration that is known here, with its members' addresses at that time.
  std::optional<LinkSettings> outgoing;
  bool incoming = false;
};

using Neighbours = std::map<ClusterId, Neighbour>;

[[nodiscard]] Neighbours neighbours_in(const Settings& settings);

// Holds the LinkSettings.
[[nodiscard]] SettingKey outgoing_key(ClusterId destination);

// Mirrors that source's outgoing setting for this cluster, with the same stamp, so its last word wins here too.
[[nodiscard]] SettingKey incoming_key(ClusterId source);

// The stamp is the configuration's version, so the newest wins.
[[nodiscard]] Settings chart_setting(const ClusterConfig& chart);

// The chart of a cluster that is or was a neighbour.
[[nodiscard]] std::optional<ClusterConfig> known_chart(const Settings& settings, ClusterId cluster);

// The clusters that are or were neighbours.
[[nodiscard]] std::vector<ClusterId> charted_clusters(const Settings& settings);

// Has every member that is up merge settings whose stamps are given, if there are any. It fails if one of them does.
void spread_settings(ShardContext& shard, Settings settings, Callback<Ok> done);

}  // namespace kindred::replication
