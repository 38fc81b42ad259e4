#include "tools/bench/delivery.h"

#include <fmt/core.h>
#include <unistd.h>

namespace kindred {
namespace {

constexpr std::uint64_t kCrowdRate = 1000;

// Destinations that exist for one run.
class TemporaryDestinations {
 public:
  explicit TemporaryDestinations(const DestinationApi& api) : api_(api) {}
  TemporaryDestinations(const TemporaryDestinations&) = delete;
  ~TemporaryDestinations() {
    for (const std::string& name : names_) std::ignore = api_("DELETE", name, "");
  }

  Result<std::string> add(const Json::Object& definition) {
    const std::string& name = names_.emplace_back(fmt::format("bench-{}-{}", ::getpid(), names_.size()));
    const Result<Json> added = api_("PUT", name, Json(definition).dump());
    return added ? Result<std::string>(name) : added.error();
  }

 private:
  const DestinationApi& api_;
  std::vector<std::string> names_;
};

Result<std::uint64_t> backlog_of(const DestinationApi& api, const std::string& name) {
  const Result<Json> status = api("GET", name, "");
  return status ? Result<std::uint64_t>((*status)["backlog"].count()) : status.error();
}

Json job_report_json(const JobStream& stream, const JobReport& report, std::uint64_t neighbours) {
  const double seconds = std::chrono::duration<double>(report.elapsed).count();
  const auto millis = [&report](double share) { return static_cast<double>(report.delays.quantile(share)) / 1000; };
  return Json::Object{{"jobs", stream.jobs},
                      {"seconds", seconds},
                      {"jobs_per_second", static_cast<double>(stream.jobs) / seconds},
                      {"p50_ms", stream.awaited ? Json(millis(0.5)) : Json()},
                      {"p99_ms", stream.awaited ? Json(millis(0.99)) : Json()},
                      {"duplicates", report.duplicates},
                      {"others_left_waiting", neighbours}};
}

// Builds the backlog of --crowd. Its jobs are being delivered meanwhile, so it is topped up until enough will still be
// waiting when the measurement ends.
Status build_backlog(JobLoad& load, const DestinationApi& api, const JobStream& measured, std::uint64_t crowd) {
  const std::uint64_t wanted = crowd + (measured.rate == 0 ? 0 : measured.jobs * kCrowdRate / measured.rate);
  for (int round = 0; round < 10; ++round) {
    const Result<std::uint64_t> waiting = backlog_of(api, measured.destination);
    if (!waiting) return waiting.error();
    if (*waiting >= wanted) return Ok{};
    const Result<JobReport> filled = load.run({{measured.destination, "crowd", 1, wanted - *waiting + kCrowdRate}});
    if (!filled) return filled.error();
  }
  return Error{ErrorCode::overload, "the cluster takes jobs too slowly to build up that backlog"};
}

}  // namespace

Result<Json> measure_delivery(const DeliveryWorkload& workload, const DestinationApi& api) {
  const auto opened = JobLoad::open(workload.nodes, workload.connections, workload.payload_bytes);
  if (!opened) return opened.error();
  JobLoad& load = **opened;
  JobStream stream = workload.stream;
  TemporaryDestinations destinations(api);
  const std::uint64_t crowd = workload.crowd;
  if (stream.awaited) {
    const auto name = destinations.add({{"url", load.receiver_url()}, {"source_rate", crowd > 0 ? kCrowdRate : 0}});
    if (!name) return name.error();
    stream.destination = *name;
  }
  if (crowd > 0) {
    if (const Status gathered = build_backlog(load, api, stream, crowd); !gathered) return gathered.error();
  }
  std::vector<JobStream> streams{stream};
  if (workload.hang) {
    const auto name = destinations.add({{"url", load.hanging_url()}, {"timeout_seconds", 2}});
    if (!name) return name.error();
    streams.push_back({*name, "source", stream.sources, stream.jobs, stream.rate});
  }
  const Result<JobReport> report = load.run(streams);
  if (!report) return report.error();
  const Result<std::uint64_t> left = backlog_of(api, streams.back().destination);
  if (!left) return left.error();
  return job_report_json(stream, *report, *left);
}

}  // namespace kindred
