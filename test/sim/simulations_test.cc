#include "test/sim/simulations.h"

#include <catch2/catch.hpp>

namespace kindred::sim {
namespace {

std::uint64_t fingerprint_of(const Simulation& simulation, std::uint64_t seed) {
  INFO("replay: kindred_sim --only " << simulation.name << " --first " << seed << " --log");
  World world(seed);
  REQUIRE_NOTHROW(simulation.run(world));
  return world.scheduler().fingerprint();
}

TEST_CASE("the first seeds of every simulation keep all promises") {
  for (const Simulation& simulation : simulations()) {
    for (std::uint64_t seed = 1; seed <= (simulation.name == "snapshots" ? 10 : 40); ++seed)
      fingerprint_of(simulation, seed);
  }
}

TEST_CASE("a seed gives the same events and frames every time, and another seed gives others") {
  for (const Simulation& simulation : simulations()) {
    std::set<std::uint64_t> seen;
    for (std::uint64_t seed = 101; seed <= 105; ++seed) {
      const std::uint64_t first = fingerprint_of(simulation, seed);
      CHECK(fingerprint_of(simulation, seed) == first);
      CHECK(seen.insert(first).second);
    }
  }
}

}  // namespace
}  // namespace kindred::sim
