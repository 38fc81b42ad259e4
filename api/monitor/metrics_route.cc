#include <sys/statvfs.h>

#include <ctime>

#include "api/monitor/readings.h"
#include "api/monitor/routes.h"
#include "node/admin/survey.h"
#include "node/store/store.h"
#include "node/view/view.h"

namespace kindred::http {
namespace {

constexpr double kMicrosPerSecond = 1e6;
constexpr std::uint64_t kMicrosBounds[] = {50,      100,       250,       500,       1'000,     2'500,
                                           5'000,   10'000,    25'000,    50'000,    100'000,   250'000,
                                           500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000};
constexpr std::uint64_t kByteBounds[] = {100,    300,     1'000,   3'000,     10'000,
                                         30'000, 100'000, 300'000, 1'000'000, 10'000'000};
constexpr std::uint64_t kSiblingBounds[] = {1, 2, 3, 5, 10, 25, 50, 100};

// Each is reported from the start, so that the first error of its kind shows as a rise.
constexpr std::pair<ErrorCode, const char*> kErrorReasons[] = {
    {ErrorCode::invalid, "invalid"},         {ErrorCode::precondition_failed, "precondition_failed"},
    {ErrorCode::conflict, "conflict"},       {ErrorCode::too_large, "too_large"},
    {ErrorCode::unavailable, "unavailable"}, {ErrorCode::too_many_siblings, "too_many_siblings"},
    {ErrorCode::timeout, "timeout"},         {ErrorCode::outcome_unknown, "outcome_unknown"},
    {ErrorCode::overload, "overload"},       {ErrorCode::disk_full, "disk_full"},
    {ErrorCode::damaged, "damaged"},         {ErrorCode::io, "io"},
};

// Of a shard, or summed over the node.
struct Reading {
  TrafficTotals traffic;
  std::map<ErrorCode, std::uint64_t> errors;
  NodeFigures figures;
  StoreFigures store;
  IndexFigures index;
};

Reading take_reading(Shard& shard) {
  Reading reading{.traffic = traffic_totals(shard), .errors = shard.traffic()->errors(), .figures = shard.figures()};
  const Store* store = shard.store();
  if (store == nullptr) return reading;
  reading.store = store->figures();
  reading.index = store->index_figures();
  return reading;
}

Reading sum_of(const std::vector<Reading>& shards) {
  Reading sum;
  for (const Reading& shard : shards) {
    sum.traffic.add(shard.traffic);
    for (const auto& [code, count] : shard.errors) sum.errors[code] += count;
    add_figures(sum.figures, shard.figures);
  }
  return sum;
}

void report_requests(Metrics& out, Reading& node) {
  const auto& samples = node.traffic.since_start;
  const auto report_operation = [&](const char* operation, Traffic::Measure micros, Traffic::Measure bytes) {
    out.histogram("kindred_request_duration_seconds", "Reads and writes of one key that this node coordinated",
                  samples[micros], kMicrosBounds, kMicrosPerSecond, {{"operation", operation}});
    out.histogram("kindred_object_size_bytes", "Objects that clients read, and values that they put", samples[bytes],
                  kByteBounds, 1, {{"operation", operation}});
  };
  report_operation("read", Traffic::get_micros, Traffic::get_bytes);
  report_operation("write", Traffic::put_micros, Traffic::put_bytes);
  out.histogram("kindred_object_siblings", "Siblings of the objects that clients read", samples[Traffic::get_siblings],
                kSiblingBounds, 1);
  for (const auto& [code, reason] : kErrorReasons) {
    out.counter("kindred_request_errors_total", "Reads and writes that failed", node.errors[code],
                {{"reason", reason}});
  }
  out.counter("kindred_slow_requests_total", "Reads and writes that took at least --slow-request",
              samples[Traffic::slow_requests].count);
  const auto report_queries = [&](const char* kind, Traffic::Measure measure) {
    out.counter("kindred_queries_total", "Requests over many keys", samples[measure].count, {{"kind", kind}});
  };
  report_queries("index", Traffic::index_queries);
  report_queries("listing", Traffic::listings);
  report_queries("mapreduce", Traffic::mapreduce_jobs);
  out.gauge("kindred_protobuf_connections", "Open connections of protobuf clients", node.traffic.pb_connections);
  out.counter("kindred_protobuf_connects_total", "Connections that protobuf clients have made",
              samples[Traffic::pb_connects].count);
}

void report_copies(Metrics& out, const NodeFigures& figures) {
  const ShardCounters& counters = figures.counters;
  out.gauge("kindred_objects", "Live keys on this node", figures.objects);
  out.gauge("kindred_tombstones", "Deleted keys that this node still remembers", figures.tombstones);
  out.counter("kindred_tombstones_removed_total", "Tombstones that were settled and removed",
              counters.tombstones_removed);
  out.counter("kindred_replica_reads_total", "Reads that this node's stores answered", counters.replica_reads);
  out.counter("kindred_replica_writes_total", "Writes that this node's stores applied or merged",
              counters.replica_writes);
  for (const auto& [by, count] :
       {std::pair("read", counters.read_repairs), {"comparison", counters.comparison_objects}}) {
    out.counter("kindred_repairs_total", "Objects sent to owners that lacked them", count, {{"found_by", by}});
  }
  out.counter("kindred_comparison_bytes_total", "Digests sent to compare copies", counters.comparison_bytes);
  out.gauge("kindred_hints", "Keys owed to members that missed a write", figures.hints);
  out.counter("kindred_hints_delivered_total", "Owed keys that were handed over", counters.hints_delivered);
  out.gauge("kindred_strays", "Copies of keys that this node does not own", figures.strays);
  out.gauge("kindred_transfer_arcs_left", "Arcs that this node has yet to receive", figures.transfer.arcs_left);
  out.gauge("kindred_transfer_received_bytes", "Received in the transfer under way", figures.transfer.bytes);
  out.counter("kindred_values_found_damaged_total", "Values that this node could not read from its disk",
              counters.values_found_damaged);
  out.gauge("kindred_lost_keys", "Keys with a damaged value that this node has found no sound copy of", figures.lost);
  out.gauge("kindred_store_problems", "Troubles such as a full disk or a wrong clock, which kindred status names",
            figures.problems.size());
  out.counter("kindred_stores_set_aside_total", "Stores that were replaced by empty ones", counters.stores_set_aside);
  out.counter("kindred_stores_salvaged_total", "Stores that were salvaged and then removed", counters.stores_salvaged);
  out.gauge("kindred_stores_to_salvage", "Stores that were set aside and are still to be salvaged",
            figures.salvage.stores);
  out.gauge("kindred_quarantined_copies", "Salvaged copies that may have been deleted, and are not served",
            figures.salvage.quarantined);
  out.gauge("kindred_possibly_lost_arcs", "Arcs of this node whose owners all lost data",
            figures.possibly_lost.arcs().size());
}

void report_log(Metrics& out, const std::string& shard, const Reading& reading) {
  const Metrics::Labels labels{{"shard", shard}};
  out.gauge("kindred_log_bytes", "Bytes written in the log's files", reading.store.log_bytes, labels);
  out.gauge("kindred_history_bytes", "Bytes in the files that are kept only as history", reading.store.history_bytes,
            labels);
  out.gauge("kindred_history_seconds", "How far back this store has every change",
            std::chrono::duration<double>(reading.store.history_length).count(), labels);
  out.gauge("kindred_log_live_bytes", "Those of them that keys still need", reading.store.live_log_bytes, labels);
  out.counter("kindred_cleaner_moved_bytes_total", "Live values that the cleaner has moved",
              reading.figures.counters.cleaner_moved_bytes, labels);
  out.counter("kindred_disk_fetches_total", "Times that work waited for rows or values to be read from the disk",
              reading.store.disk_fetches, labels);
  out.counter("kindred_index_rebuilds_total", "Times that a damaged index was made again from the log",
              reading.store.index_rebuilds, labels);
}

void report_leveldb(Metrics& out, const std::string& shard, const Reading& reading) {
  out.gauge("kindred_leveldb_memory_bytes", "Write buffers and block cache", reading.index.memory_bytes,
            {{"shard", shard}});
  const auto& levels = reading.index.levels;
  double seconds = 0;
  double written = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const Metrics::Labels labels{{"shard", shard}, {"level", std::to_string(level)}};
    out.gauge("kindred_leveldb_files", "Table files", levels[level].files, labels);
    out.gauge("kindred_leveldb_size_bytes", "Size of the table files", levels[level].mebibytes * kMiB, labels);
    seconds += levels[level].compaction_seconds;
    written += levels[level].compaction_written_mebibytes;
  }
  out.counter("kindred_leveldb_compaction_seconds_total", "Time spent compacting", seconds, {{"shard", shard}});
  out.counter("kindred_leveldb_compaction_written_bytes_total", "Written by compactions", written * kMiB,
              {{"shard", shard}});
}

void report_membership(Metrics& out, const ShardContext& shard) {
  const ClusterView& view = *shard.view;
  out.gauge("kindred_node_info", "Names this node", 1,
            {{"node", shard.options.name}, {"cluster", shard.options.cluster}, {"version", KINDRED_VERSION}});
  out.gauge("kindred_ready", "Whether this node is a member and serves requests", view.ready());
  out.gauge("kindred_configuration_version", "Version of the agreed configuration", view.config->version);
  out.gauge("kindred_move_under_way", "Whether arcs are moving between members", view.config->phase != MovePhase::none);
  for (const Member& member : view.config->members) {
    out.gauge("kindred_member_up", "Whether this node hears from the member", view.is_up(member.id),
              {{"member", member.name}});
  }
}

void report_machine(Metrics& out, const NodeOptions& options) {
  if (struct statvfs disk{}; ::statvfs(options.data_dir.c_str(), &disk) == 0) {
    out.gauge("kindred_disk_size_bytes", "Size of the disk that holds the data folder", disk.f_blocks * disk.f_frsize);
    out.gauge("kindred_disk_free_bytes", "Free space on that disk", disk.f_bavail * disk.f_frsize);
  }
  out.gauge("kindred_disk_reserve_bytes", "Writes are refused while less is free", options.disk_reserve_bytes);
  out.gauge("kindred_memory_budget_bytes", "The value of --memory", options.memory_bytes);
  out.gauge("process_resident_memory_bytes", "Memory in use", resident_bytes());
  out.counter("process_cpu_seconds_total", "Processor time used", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

Metrics metrics_of(const ShardContext& first_shard, const std::vector<Reading>& shards) {
  Metrics out;
  Reading node = sum_of(shards);
  report_membership(out, first_shard);
  report_requests(out, node);
  report_copies(out, node.figures);
  for (std::size_t shard = 0; shard < first_shard.store_count; ++shard) {
    report_log(out, std::to_string(shard), shards[shard]);
    report_leveldb(out, std::to_string(shard), shards[shard]);
  }
  report_machine(out, first_shard.options);
  return out;
}

}  // namespace

void add_metrics_route(Router& routes, Node& node, const std::vector<Reporter>& reporters) {
  const auto ask = [&node, reporters](std::size_t index, const Callback<Metrics>& reply) {
    if (index > 0) return reporters[index - 1].metrics(reply);
    read_each_shard<Reading>(node, take_reading, [&node, reply](const std::vector<Reading>& shards) {
      reply(metrics_of(node.shard(0).context(), shards));
    });
  };
  const auto scrape = [ask, count = 1 + reporters.size()](const Request&, const Callback<Response>& done) {
    gather<Metrics>(count, ask, [done](const std::vector<Result<Metrics>>& parts) {
      Metrics all;
      for (const Result<Metrics>& part : parts) {
        if (part) all.append(*part);
      }
      done(typed_response("text/plain; version=0.0.4; charset=utf-8", all.text()));
    });
  };
  routes.add("GET", "/metrics", Access::monitor, on_first_shard(node, scrape));
}

}  // namespace kindred::http
