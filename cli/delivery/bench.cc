#include <fmt/core.h>
#include <unistd.h>

#include "cli/delivery/commands.h"
#include "cli/delivery/load.h"
#include "cli/node_api.h"
#include "cli/output.h"

namespace kindred {
namespace {

constexpr std::uint64_t kCrowdRate = 1000;

// Destinations that exist for one run.
class Scaffold {
 public:
  explicit Scaffold(const Arguments& arguments) : api_(arguments) {}
  Scaffold(const Scaffold&) = delete;
  ~Scaffold() {
    for (const std::string& name : names_) {
      std::ignore = api_.json({.method = "DELETE", .target = destination_path(name) + "?force=true"});
    }
  }

  Result<std::string> add(const Json::Object& definition) {
    const std::string& name = names_.emplace_back(fmt::format("bench-{}-{}", ::getpid(), names_.size()));
    const Result<Json> added =
        api_.json({.method = "PUT", .target = destination_path(name), .body = Json(definition).dump()});
    return added ? Result<std::string>(name) : added.error();
  }

  Result<std::uint64_t> backlog_of(const std::string& name) {
    const Result<Json> status = api_.json({.target = destination_path(name)});
    return status ? Result<std::uint64_t>((*status)["backlog"].count()) : status.error();
  }

 private:
  NodeApi api_;
  std::vector<std::string> names_;
};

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

// The crowd goes out while it is submitted, so it is topped up until enough will still be waiting at the end.
Status gather_crowd(JobLoad& load, Scaffold& scaffold, const JobStream& measured, std::uint64_t crowd) {
  const std::uint64_t wanted = crowd + (measured.rate == 0 ? 0 : measured.jobs * kCrowdRate / measured.rate);
  for (int round = 0; round < 10; ++round) {
    const Result<std::uint64_t> waiting = scaffold.backlog_of(measured.destination);
    if (!waiting) return waiting.error();
    if (*waiting >= wanted) return Ok{};
    const Result<JobReport> filled = load.run({{measured.destination, "crowd", 1, wanted - *waiting + kCrowdRate}});
    if (!filled) return filled.error();
  }
  return Error{ErrorCode::overload, "the cluster takes jobs too slowly to build up that backlog"};
}

Result<Json> measure_delivery(const Arguments& arguments, JobLoad& load) {
  JobStream stream{arguments.find("--destination").value_or(""),
                   "source",
                   arguments.count("--sources"),
                   arguments.count("--jobs"),
                   arguments.count("--rate"),
                   !arguments.given("--destination")};
  Scaffold scaffold(arguments);
  const std::uint64_t crowd = arguments.count("--crowd");
  if (stream.awaited) {
    const auto name = scaffold.add({{"url", load.receiver_url()}, {"source_rate", crowd > 0 ? kCrowdRate : 0}});
    if (!name) return name.error();
    stream.destination = *name;
  }
  if (crowd > 0) {
    if (const Status gathered = gather_crowd(load, scaffold, stream, crowd); !gathered) return gathered.error();
  }
  std::vector<JobStream> streams{stream};
  if (arguments.given("--hang")) {
    const auto name = scaffold.add({{"url", load.hanging_url()}, {"timeout_seconds", 2}});
    if (!name) return name.error();
    streams.push_back({*name, "source", stream.sources, stream.jobs, stream.rate});
  }
  const Result<JobReport> report = load.run(streams);
  if (!report) return report.error();
  const Result<std::uint64_t> left = scaffold.backlog_of(streams.back().destination);
  if (!left) return left.error();
  return job_report_json(stream, *report, *left);
}

void print_job_report(const Json& report) {
  fmt::print("{} jobs in {:.1f} s: {:.0f} a second\n", report["jobs"].count(), report["seconds"].number(),
             report["jobs_per_second"].number());
  if (!report["p50_ms"]) return;
  fmt::print("from submission to arrival: median {:.2f} ms, p99 {:.2f} ms; {} duplicates\n", report["p50_ms"].number(),
             report["p99_ms"].number(), report["duplicates"].count());
}

Outcome bench_delivery(const Arguments& arguments) {
  if (arguments.given("--destination") && arguments.count("--crowd") > 0) {
    return WrongUsage{"--crowd needs the bench's own destination"};
  }
  std::vector<Address> nodes{arguments.address("--node")};
  for (const std::string& text : split_list(arguments.find("--also").value_or(""))) {
    const Result<Address> address = Address::parse(text);
    if (!address) return WrongUsage{address.error().message};
    nodes.push_back(*address);
  }
  const auto load = JobLoad::open(nodes, arguments.count("--connections"), arguments.size("--size"));
  if (!load) return load.error();
  return print_answer(arguments, measure_delivery(arguments, **load), print_job_report);
}

}  // namespace

void add_bench_delivery(Commands& commands) {
  const auto count = [](const char* name, const char* help, const char* fallback, const char* least, const char* most) {
    return Option{name, help, OptionKind::count, fallback, false, {}, least, most};
  };
  commands.push_back(
      {"bench delivery",
       "Submit jobs to nodes on this machine, and time their arrival at a receiver of its own",
       "kindred bench delivery --jobs 50000 --also 127.0.0.1:8097,127.0.0.1:8099\n"
       "kindred bench delivery --jobs 2000 --rate 400 --crowd 50000",
       {{"--also", "More nodes' HTTP addresses to submit to, with commas between"},
        count("--jobs", "How many to submit", "20000", "1", "100000000"),
        count("--rate", "Jobs in a second; 0 for as many as are taken", "0", "0", "1000000"),
        count("--sources", "How many sources they come from", "1000", "1", "100000000"),
        count("--connections", "Submissions under way at once", "192", "1", "900"),
        {"--size", "Of each payload", OptionKind::size, "1KiB", false, {}, "16", "1MiB"},
        count("--crowd", "Jobs of one more source that wait behind a limit of 1,000 a second", "0", "0", "900000"),
        {"--hang", "Submit as many again to a destination that never answers", OptionKind::flag},
        {"--destination", "Only submit, to this destination that exists"}},
       bench_delivery});
}

}  // namespace kindred
