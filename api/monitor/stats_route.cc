// GET /stats, under the names that Riak's monitoring reads.
#include "api/monitor/readings.h"
#include "api/monitor/routes.h"
#include "api/replies.h"
#include "node/view/view.h"
#include "ring/planner.h"

namespace kindred::http {
namespace {

struct Name {
  Traffic::Measure measure;
  std::string_view name;
};

// NAME counts the last minute, and NAME_total everything since the start.
constexpr Name kCounts[] = {
    {Traffic::get_micros, "node_gets"},           {Traffic::put_micros, "node_puts"},
    {Traffic::index_queries, "index_fsm_create"}, {Traffic::listings, "list_fsm_create"},
    {Traffic::mapreduce_jobs, "pipeline_create"}, {Traffic::pb_connects, "pbc_connects"},
    {Traffic::replica_reads, "vnode_gets"},       {Traffic::replica_writes, "vnode_puts"},
    {Traffic::read_repairs, "read_repairs"},      {Traffic::overloads, "node_get_fsm_rejected"},
};

// NAME_mean, NAME_median, NAME_95, NAME_99 and NAME_100 describe the last minute.
constexpr Name kDistributions[] = {
    {Traffic::get_micros, "node_get_fsm_time"},
    {Traffic::put_micros, "node_put_fsm_time"},
    {Traffic::get_siblings, "node_get_fsm_siblings"},
    {Traffic::get_bytes, "node_get_fsm_objsize"},
};

void add_traffic(Json::Object& stats, const TrafficTotals& totals) {
  for (const auto& [measure, name] : kCounts) {
    stats.emplace_back(name, totals.last_minute[measure].count);
    stats.emplace_back(fmt::format("{}_total", name), totals.since_start[measure].count);
  }
  for (const auto& [measure, name] : kDistributions) {
    const Histogram& samples = totals.last_minute[measure];
    stats.emplace_back(fmt::format("{}_mean", name), samples.sum / std::max<std::uint64_t>(samples.count, 1));
    stats.emplace_back(fmt::format("{}_median", name), samples.quantile(0.5));
    for (const unsigned percent : {95, 99, 100}) {
      stats.emplace_back(fmt::format("{}_{}", name, percent), samples.quantile(percent / 100.0));
    }
  }
  stats.emplace_back("pbc_active", totals.pb_connections);
}

void add_ring(Json::Object& stats, const ClusterView& view) {
  Json::Array members;
  Json::Array connected;
  std::string ownership;
  for (const Member& member : view.config->members) {
    members.emplace_back(member.name);
    if (member.id != view.self && view.is_up(member.id)) connected.emplace_back(member.name);
    ownership += fmt::format("{}{{'{}',{}}}", ownership.empty() ? "" : ",", member.name,
                             arcs_owned(view.config->placement.layout, member.seat, 1));
  }
  stats.emplace_back("ring_members", std::move(members));
  stats.emplace_back("connected_nodes", std::move(connected));
  stats.emplace_back("ring_num_partitions", kArcCount);
  stats.emplace_back("ring_creation_size", kArcCount);
  stats.emplace_back("ring_ownership", '[' + ownership + ']');
}

Json describe_node(ShardContext& shard, const TrafficTotals& totals) {
  Json::Object stats{{"nodename", shard.options.name},
                     {"riak_kv_version", kRiakVersion},
                     {"riak_core_version", kRiakVersion},
                     {"kindred_version", KINDRED_VERSION},
                     {"storage_backend", "riak_kv_eleveldb_backend"},
                     {"memory_total", resident_bytes()}};
  add_ring(stats, *shard.view);
  add_traffic(stats, totals);
  return stats;
}

TrafficTotals current_totals(Shard& shard) {
  shard.traffic()->follow_counters();
  return traffic_totals(shard);
}

void keep_counting(Shard& shard) {
  shard.traffic()->follow_counters();
  shard.context().loop.after(std::chrono::seconds(5), [&shard] { keep_counting(shard); });
}

}  // namespace

void add_stats_route(Router& routes, Node& node) {
  for (std::size_t index = 0; index < node.shard_count(); ++index) {
    node.shard(index).context().loop.post([&shard = node.shard(index)] { keep_counting(shard); });
  }
  const auto answer = [&node](const Request&, const Callback<Response>& done) {
    read_each_shard<TrafficTotals>(node, current_totals, [&node, done](const std::vector<TrafficTotals>& shards) {
      TrafficTotals sum;
      for (const TrafficTotals& shard : shards) sum.add(shard);
      done(json_response(describe_node(node.shard(0).context(), sum)));
    });
  };
  routes.add("GET", "/stats", Access::monitor, on_first_shard(node, answer), {.from_riak = true});
}

}  // namespace kindred::http
