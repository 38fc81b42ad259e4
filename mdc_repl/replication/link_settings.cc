#include "mdc_repl/replication/link_settings.h"

#include "base/ascii.h"
#include "node/peer/async_call.h"
#include "node/peer/control_messages.h"

namespace kindred::replication {
namespace {

// The kinds are "to" and "from" for a link, and "chart" for the other cluster's configuration.
SettingKey key_for(const char* kind, ClusterId cluster) {
  return {"replication", kind, std::to_string(static_cast<std::uint64_t>(cluster))};
}

}  // namespace

SettingKey outgoing_key(ClusterId destination) { return key_for("to", destination); }
SettingKey incoming_key(ClusterId source) { return key_for("from", source); }

Settings config_setting(const ClusterConfig& config) {
  return {{{key_for("chart", config.cluster), {config.version, codec::encode(config)}}}};
}

std::optional<ClusterConfig> known_config(const SettingsTable& settings, ClusterId cluster) {
  const std::string* bytes = settings.find(key_for("chart", cluster));
  ClusterConfig config;
  return bytes != nullptr && codec::Reader(*bytes).read(config) ? std::optional(std::move(config)) : std::nullopt;
}

std::vector<ClusterId> known_clusters(const SettingsTable& settings) {
  std::vector<ClusterId> clusters;
  for (const auto& [rest, bytes] : settings.below({"replication", "chart"})) {
    if (!rest.empty()) clusters.push_back(ClusterId{parse_integer<std::uint64_t>(rest.front()).value_or(0)});
  }
  return clusters;
}

LinkedClusterMap linked_clusters_in(const SettingsTable& settings) {
  LinkedClusterMap clusters;
  for (const auto& [rest, bytes] : settings.below({"replication", "chart"})) {
    LinkedCluster linked;
    if (!codec::Reader(bytes).read(linked.config)) continue;
    const ClusterId cluster = linked.config.cluster;
    if (const std::string* link = settings.find(outgoing_key(cluster))) {
      if (!codec::Reader(*link).read(linked.outgoing.emplace())) linked.outgoing.reset();
    }
    linked.incoming = settings.find(incoming_key(cluster)) != nullptr;
    if (linked.outgoing || linked.incoming) clusters[cluster] = std::move(linked);
  }
  return clusters;
}

Async<Ok> when_ready(ShardContext& shard) {
  return Async<Ok>([&shard](Callback<Ok> done) { shard.view.when_ready(std::move(done)); });
}

Async<Ok> spread_settings(ShardContext& shard, Settings settings) {
  if (settings.entries.empty()) co_return Ok{};
  const std::vector<NodeId> members = shard.view->up;
  const SpreadSettings request{std::move(settings)};
  const auto tell = [&](std::size_t index) { return async_call(shard.rpc, {members[index], 0}, request); };
  co_return co_await for_each_index(members.size(), members.size(), tell);
}

}  // namespace kindred::replication
