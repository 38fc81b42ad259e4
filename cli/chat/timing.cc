#include "cli/chat/timing.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "cli/table.h"
#include "client/options.h"

namespace kindred {

Status time_in_turns(std::vector<Contender>& contenders, std::size_t rounds) {
  const std::size_t warm_up = rounds / 10;
  for (std::size_t round = 0; round < warm_up + rounds; ++round) {
    for (Contender& contender : contenders) {
      const Instant start = client::from_now();
      if (Status done = contender.work(); !done) return done;
      if (round >= warm_up) contender.times.add(client::from_now() - start);
    }
  }
  return Ok{};
}

double slowdown(const Contender& one, const Contender& baseline) {
  return static_cast<double>(one.times.quantile(0.5)) / static_cast<double>(baseline.times.quantile(0.5));
}

Status print_times(const Arguments& arguments, const std::vector<Contender>& contenders, Json::Object figures) {
  Json::Object answer = figures;
  for (const Contender& contender : contenders) answer.emplace_back(contender.name, to_json(contender.times));
  return print_answer(arguments, Json(answer), [&](const Json& all) {
    Table table({"", "REQUESTS", "P50", "P99", "P99.9", "MAX"});
    for (const Contender& contender : contenders) {
      const Json& latency = all[contender.name];
      const auto ms = [&latency](const char* name) { return fmt::format("{:.3f} ms", latency[name].number()); };
      table.add({contender.name, latency["requests"].dump(), ms("p50_ms"), ms("p99_ms"), ms("p999_ms"), ms("max_ms")});
    }
    table.print();
    for (const auto& [name, figure] : figures) fmt::print("{}: {:.6g}\n", name, figure.number());
  });
}

}  // namespace kindred
