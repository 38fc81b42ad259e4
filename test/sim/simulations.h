#pragma once

#include <string_view>
#include <vector>

#include "test/sim/world/world.h"

namespace kindred::sim {

// One kind of random run: which clusters there are, and what their clients do. `run` throws Failure.
struct Simulation {
  std::string_view name;
  void (*run)(World&);
};

const std::vector<Simulation>& simulations();

}  // namespace kindred::sim
