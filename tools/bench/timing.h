#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/histogram.h"
#include "base/json.h"
#include "base/result.h"

namespace kindred {

struct Contender {
  std::string name;
  std::function<Status()> work;
  Histogram times;
};

// What a chat benchmark measured.
struct Timings {
  std::vector<Contender> contenders;  // Only their names and times may still be used.
  Json::Object figures;
  Status outcome = Ok{};  // Of a benchmark that goes on after a request has failed.
};

// Runs them in turns, so that whatever else the machine does costs them all alike.
Status time_in_turns(std::vector<Contender>& contenders, std::size_t rounds);

// The ratio of the two medians.
[[nodiscard]] double slowdown(const Contender& one, const Contender& baseline);

}  // namespace kindred
