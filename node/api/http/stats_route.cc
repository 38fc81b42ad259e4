#include "node/api/http/stats_route.h"

#include <unistd.h>

#include <fstream>

#include "node/api/replies.h"
#include "node/cluster/view.h"
#include "node/service/service.h"
#include "ring/planner.h"

namespace kindred::http {
namespace {

using Services = std::span<const std::unique_ptr<Service>>;

struct Totals {
  std::array<Histogram, Traffic::kMeasures> last_minute;
  std::array<std::uint64_t, Traffic::kMeasures> since_start{};
  std::uint64_t pb_connections = 0;
};

struct Name {
  Traffic::Measure measure;
  std::string_view name;
};

// NAME counts the last minute, and NAME_total everything since the start.
constexpr Name kCounts[] = {
    {Traffic::get_micros, "node_gets"},
    {Traffic::put_micros, "node_puts"},
    {Traffic::index_queries, "index_fsm_create"},
    {Traffic::listings, "list_fsm_create"},
    {Traffic::mapreduce_jobs, "pipeline_create"},
    {Traffic::pb_connects, "pbc_connects"},
    {Traffic::replica_reads, "vnode_gets"},
    {Traffic::read_repairs, "read_repairs"},
    {Traffic::overloads, "node_get_fsm_rejected"},
};

// NAME_mean, NAME_median, NAME_95, NAME_99 and NAME_100 describe the last minute.
constexpr Name kDistributions[] = {
    {Traffic::get_micros, "node_get_fsm_time"},
    {Traffic::put_micros, "node_put_fsm_time"},
    {Traffic::get_siblings, "node_get_fsm_siblings"},
    {Traffic::get_bytes, "node_get_fsm_objsize"},
};

void add_traffic(Json::Object& stats, const Totals& totals) {
  for (const auto& [measure, name] : kCounts) {
    stats.emplace_back(name, totals.last_minute[measure].count);
    stats.emplace_back(fmt::format("{}_total", name), totals.since_start[measure]);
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

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

Json describe_node(ShardContext& shard, const Totals& totals) {
  Json::Object stats{{"nodename", shard.options.name},
                     {"riak_kv_version", kRiakVersion},
                     {"kindred_version", KINDRED_VERSION},
                     {"storage_backend", "riak_kv_eleveldb_backend"},
                     {"memory_total", resident_bytes()}};
  add_ring(stats, *shard.view);
  add_traffic(stats, totals);
  return stats;
}

// Each shard adds its figures on its own loop, and passes them on. The exchange is touched only back at `home`.
void collect(Services rest, const std::shared_ptr<Totals>& totals, Loop& home, Task finish) {
  if (rest.empty()) return home.post(std::move(finish));
  Service& service = *rest.front();
  service.shard().loop.post([&service, rest, totals, &home, finish = std::move(finish)]() mutable {
    service.count_shard_events();
    const Traffic& traffic = *service.traffic();
    for (std::size_t measure = 0; measure < Traffic::kMeasures; ++measure) {
      totals->last_minute[measure].merge(traffic.meters[measure].last_minute(service.shard().loop.now()));
      totals->since_start[measure] += traffic.meters[measure].since_start().count;
    }
    totals->pb_connections += traffic.pb_connections;
    collect(rest.subspan(1), totals, home, std::move(finish));
  });
}

void keep_counting(Service& service) {
  service.count_shard_events();
  service.shard().loop.after(std::chrono::seconds(5), [&service] { keep_counting(service); });
}

}  // namespace

void add_stats_route(Router& routes, Services services) {
  for (const auto& service : services) service->shard().loop.post([&counted = *service] { keep_counting(counted); });
  routes.add("GET", "/stats", Access::administer, [services](const ExchangePtr& exchange) {
    const auto totals = std::make_shared<Totals>();
    collect(services, totals, exchange->service().shard().loop, [exchange = exchange, totals] {
      exchange->respond(json_response(describe_node(exchange->service().shard(), *totals)));
    });
  });
}

}  // namespace kindred::http
