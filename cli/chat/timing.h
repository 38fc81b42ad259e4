#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/histogram.h"
#include "base/json.h"
#include "cli/command.h"

namespace kindred {

struct Contender {
  std::string name;
  std::function<Status()> work;
  Histogram times;
};

// Runs them in turns, so that whatever else the machine does costs them all alike.
Status time_in_turns(std::vector<Contender>& contenders, std::size_t rounds);

// The ratio of the two medians.
[[nodiscard]] double slowdown(const Contender& one, const Contender& baseline);

// Prints each one's latencies, and then `figures`.
Status print_times(const Arguments& arguments, const std::vector<Contender>& contenders, Json::Object figures);

}  // namespace kindred
