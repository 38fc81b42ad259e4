#include "cli/bench/report.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "cli/table.h"

namespace kindred {

void print_latencies(const Json& report, const std::vector<std::string>& names, int decimals) {
  TextTable table({"", "REQUESTS", "P50", "P99", "P99.9", "MAX"});
  for (const std::string& name : names) {
    const Json& latency = report[name];
    const auto ms = [&](const char* member) { return fmt::format("{:.{}f} ms", latency[member].number(), decimals); };
    table.add({name, latency["requests"].dump(), ms("p50_ms"), ms("p99_ms"), ms("p999_ms"), ms("max_ms")});
  }
  table.print();
}

Status print_timings(const Arguments& arguments, const Result<Timings>& timings) {
  if (!timings) return timings.error();
  Json::Object answer = timings->figures;
  std::vector<std::string> names;
  for (const Operation& operation : timings->operations) {
    names.push_back(operation.name);
    answer.emplace_back(operation.name, to_json(operation.times));
  }
  const Status printed = print_answer(arguments, Json(answer), [&](const Json& all) {
    print_latencies(all, names, 3);
    for (const auto& [name, figure] : timings->figures) fmt::print("{}: {:.6g}\n", name, figure.number());
  });
  return timings->outcome ? printed : timings->outcome;
}

}  // namespace kindred
