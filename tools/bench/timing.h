#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/histogram.h"
#include "base/json.h"
#include "base/result.h"

namespace kindred {

struct Operation {
  std::string name;
  std::function<Status()> work;
  Histogram times;
};

// What a chat benchmark measured.
struct Timings {
  std::vector<Operation> operations;  // Only their names and times may still be used.
  Json::Object figures;
  Status outcome = Ok{};  // Of a benchmark that goes on after a request has failed.
};

// Runs them in turns, so that whatever else the machine does costs them all alike.
Status time_in_turns(std::vector<Operation>& operations, std::size_t rounds);

// The ratio of the two medians.
[[nodiscard]] double slowdown(const Operation& one, const Operation& baseline);

}  // namespace kindred
