#include "tools/bench/timing.h"

#include "client/types/options.h"

namespace kindred {

Status time_in_turns(std::vector<Operation>& operations, std::size_t rounds) {
  const std::size_t warm_up = rounds / 10;
  for (std::size_t round = 0; round < warm_up + rounds; ++round) {
    for (Operation& operation : operations) {
      const Instant start = client::from_now();
      if (Status done = operation.work(); !done) return done;
      if (round >= warm_up) operation.times.add(client::from_now() - start);
    }
  }
  return Ok{};
}

double slowdown(const Operation& one, const Operation& baseline) {
  return static_cast<double>(one.times.quantile(0.5)) / static_cast<double>(baseline.times.quantile(0.5));
}

}  // namespace kindred
