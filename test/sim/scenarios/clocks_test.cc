#include <catch2/catch.hpp>

#include "node/shard.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

// Whatever has not expired must not count as expired, and a new value must get its whole lifetime.
void check_time_is_bounded(Scenario& s, Machine& machine) {
  const Request<std::pair<Duration, Duration>> errors = [&s](Node&, Shard& shard, const auto& done) {
    const WallTime now = s.scheduler().wall_time();
    done(std::pair(shard.context().earliest_time() - now, shard.context().latest_time() - now));
  };
  const auto [earliest, latest] = must(s.await(machine, errors));
  INFO(machine.name());
  CHECK(earliest < 1s);
  CHECK(latest > -1s);
}

TEST_CASE("no member goes by one clock that jumps, whether or not that member is cut off") {
  Scenario s;
  Machine& wrong = s.cluster[GENERATE(0, 2)];
  const Duration error = GENERATE(Duration(2h), Duration(-2h));
  const int cut_off = GENERATE(-1, 0, 1);
  if (cut_off >= 0) s.isolate({&s.cluster[cut_off]});
  s.run_for(10s);
  wrong.hardware().clock_error = error;
  for (int step = 0; step < 20; ++step) {
    s.run_for(100ms);
    for (Machine* machine : s.cluster.machines()) check_time_is_bounded(s, *machine);
  }
}

TEST_CASE("a member that starts with a wrong clock does not go by it when it is ready") {
  Scenario s;
  s.take_down({&s.cluster[2]});
  s.cluster[2].hardware().clock_error = GENERATE(Duration(2h), Duration(-2h));
  s.run_for(90s);
  s.bring_up({&s.cluster[2]});
  check_time_is_bounded(s, s.cluster[2]);
}

}  // namespace
}  // namespace kindred::sim
