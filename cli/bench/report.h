#pragma once

#include "cli/command.h"
#include "tools/bench/timing.h"

namespace kindred {

// Prints a table of those members of `report`, each a histogram as JSON, in milliseconds with that many decimals.
void print_latencies(const Json& report, const std::vector<std::string>& names, int decimals);

// Prints each operation's latencies, and then the figures. Gives the benchmark's outcome.
Status print_timings(const Arguments& arguments, const Result<Timings>& timings);

}  // namespace kindred
