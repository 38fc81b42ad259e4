#include "mdc_repl/replication/neighbours.h"

#include "base/ascii.h"
#include "node/peer/control_messages.h"
#include "node/peer/rpc.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

SettingKey key_for(const char* kind, ClusterId cluster) {
  return {"replication", kind, std::to_string(static_cast<std::uint64_t>(cluster))};
}

}  // namespace

SettingKey outgoing_key(ClusterId destination) { return key_for("to", destination); }
SettingKey incoming_key(ClusterId source) { return key_for("from", source); }

Settings chart_setting(const ClusterConfig& chart) {
  return {{{key_for("chart", chart.cluster), {chart.version, codec::encode(chart)}}}};
}

std::optional<ClusterConfig> known_chart(const Settings& settings, ClusterId cluster) {
  const std::string* bytes = settings.find(key_for("chart", cluster));
  ClusterConfig chart;
  return bytes != nullptr && codec::Reader(*bytes).read(chart) ? std::optional(std::move(chart)) : std::nullopt;
}

std::vector<ClusterId> charted_clusters(const Settings& settings) {
  std::vector<ClusterId> clusters;
  for (const auto& [rest, bytes] : settings.below({"replication", "chart"})) {
    if (!rest.empty()) clusters.push_back(ClusterId{parse_integer<std::uint64_t>(rest.front()).value_or(0)});
  }
  return clusters;
}

Neighbours neighbours_in(const Settings& settings) {
  Neighbours neighbours;
  for (const auto& [rest, bytes] : settings.below({"replication", "chart"})) {
    Neighbour neighbour;
    if (!codec::Reader(bytes).read(neighbour.chart)) continue;
    const ClusterId cluster = neighbour.chart.cluster;
    if (const std::string* link = settings.find(outgoing_key(cluster))) {
      if (!codec::Reader(*link).read(neighbour.outgoing.emplace())) neighbour.outgoing.reset();
    }
    neighbour.incoming = settings.find(incoming_key(cluster)) != nullptr;
    if (neighbour.outgoing || neighbour.incoming) neighbours[cluster] = std::move(neighbour);
  }
  return neighbours;
}

void spread_settings(ShardContext& shard, Settings settings, Callback<Ok> done) {
  if (settings.entries.empty()) return done(Ok{});
  const auto tell = [&shard, members = shard.view->up, request = SpreadSettings{std::move(settings)}](
                        std::size_t index, Callback<Ok> next) {
    shard.rpc.call({members[index], 0}, request, std::move(next));
  };
  for_each_index(shard.view->up.size(), shard.view->up.size(), tell, std::move(done));
}

}  // namespace kindred::replication
