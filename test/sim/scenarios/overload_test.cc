#include <catch2/catch.hpp>

#include "node/service/service.h"
#include "node/shard.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

// Offers the first node's load shedder 20 requests each millisecond, and counts those that it refuses.
std::uint64_t refused_during(Scenario& s, Duration time) {
  const Request<Ok> offering = [](Node&, Shard& shard, const Callback<Ok>& done) {
    for (int n = 0; n < 20; ++n) std::ignore = shard.service().load_shedder().admit();
    done(Ok{});
  };
  const std::uint64_t before = s.total(&ShardCounters::overloads);
  for (Duration passed{}; passed < time; passed += 1ms) {
    s.cluster[0].ask(offering, [](const Status&) {});
    s.run_for(1ms);
  }
  return s.total(&ShardCounters::overloads) - before;
}

TEST_CASE("overload is decided by waiting for peers, and ends with it") {
  Scenario s({.options = without_repair()});
  CHECK(refused_during(s, 500ms) == 0);
  const Weather usual = std::exchange(s.network().weather(), {.least_delay = 20ms, .most_delay = 25ms});
  CHECK(refused_during(s, 200ms) == 0);
  CHECK(refused_during(s, 500ms) > 0);
  s.network().weather() = usual;
  refused_during(s, 500ms);
  CHECK(refused_during(s, 500ms) == 0);
}

TEST_CASE("overload is not decided for good by a network that has become slower") {
  Scenario s({.options = without_repair()});
  refused_during(s, 100ms);
  s.network().weather() = {.least_delay = 20ms, .most_delay = 25ms};
  refused_during(s, 6s);
  CHECK(refused_during(s, 500ms) == 0);
}

TEST_CASE("overload is not decided by a disk that pauses, nor by one silent member") {
  Scenario s({.options = without_repair()});
  CHECK(refused_during(s, 100ms) == 0);
  for (std::size_t index = 0; index < 3; ++index) s.cluster[index].hardware().lane_delay = 2s;
  for (const ObjectKey& key : some_keys(500)) s.cluster[0].ask(putting(key, "value"), [](const Result<Object>&) {});
  CHECK(refused_during(s, 1s) == 0);
  s.cluster.isolate({&s.cluster[1]}, Cut::drop);
  CHECK(refused_during(s, 1s) == 0);
}

}  // namespace
}  // namespace kindred::sim
