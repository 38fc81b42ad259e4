#include "tools/bench/delivery.h"

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/delivery/paths.h"
#include "cli/node_api.h"
#include "cli/output.h"

namespace kindred {
namespace {

DestinationApi destination_api(const NodeApi& api) {
  return [api](const std::string& method, const std::string& name, const std::string& body) {
    return api.json(
        {.method = method, .target = destination_path(name) + (method == "DELETE" ? "?force=true" : ""), .body = body});
  };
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
  DeliveryWorkload workload{
      .nodes = {arguments.address("--node")},
      .connections = arguments.count("--connections"),
      .payload_bytes = arguments.size("--size"),
      .stream = {arguments.find("--destination").value_or(""), "source", arguments.count("--sources"),
                 arguments.count("--jobs"), arguments.count("--rate"), !arguments.given("--destination")},
      .crowd = arguments.count("--crowd"),
      .hang = arguments.given("--hang")};
  for (const std::string& text : split_list(arguments.find("--also").value_or(""))) {
    const Result<Address> address = Address::parse(text);
    if (!address) return WrongUsage{address.error().message};
    workload.nodes.push_back(*address);
  }
  return print_answer(arguments, measure_delivery(workload, destination_api(NodeApi(arguments))), print_job_report);
}

}  // namespace

void add_bench_delivery(Commands& commands) {
  commands.push_back(
      {"bench delivery",
       "Submit jobs to nodes on this machine, and time their arrival at a receiver of its own",
       "kindred bench delivery --jobs 50000 --also 127.0.0.1:8097,127.0.0.1:8099\n"
       "kindred bench delivery --jobs 2000 --rate 400 --crowd 50000",
       {{"--also", "More nodes' HTTP addresses to submit to, with commas between"},
        bounded_option("--jobs", "How many to submit", OptionKind::count, "20000", "1", "100000000"),
        bounded_option("--rate", "Jobs in a second; 0 for as many as are taken", OptionKind::count, "0", "0",
                       "1000000"),
        bounded_option("--sources", "How many sources they come from", OptionKind::count, "1000", "1", "100000000"),
        bounded_option("--connections", "Submissions under way at once", OptionKind::count, "192", "1", "900"),
        bounded_option("--size", "Of each payload", OptionKind::size, "1KiB", "16", "1MiB"),
        bounded_option("--crowd", "Jobs of one more source that wait behind a limit of 1,000 a second",
                       OptionKind::count, "0", "0", "900000"),
        {"--hang", "Submit as many again to a destination that never answers", OptionKind::flag},
        {"--destination", "Only submit, to this destination that exists"}},
       bench_delivery});
}

}  // namespace kindred
