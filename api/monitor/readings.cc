#include "api/monitor/readings.h"

#include <unistd.h>

#include <fstream>

namespace kindred::http {

void TrafficTotals::add(const TrafficTotals& other) {
  for (std::size_t measure = 0; measure < Traffic::kMeasures; ++measure) {
    last_minute[measure].merge(other.last_minute[measure]);
    since_start[measure].merge(other.since_start[measure]);
  }
  pb_connections += other.pb_connections;
}

TrafficTotals traffic_totals(Shard& shard) {
  const Traffic& traffic = *shard.traffic();
  TrafficTotals totals{.pb_connections = traffic.pb_connections};
  for (std::size_t measure = 0; measure < Traffic::kMeasures; ++measure) {
    const Meter& meter = traffic.meter(static_cast<Traffic::Measure>(measure));
    totals.last_minute[measure] = meter.last_minute(shard.context().loop.now());
    totals.since_start[measure] = meter.since_start();
  }
  return totals;
}

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace kindred::http
