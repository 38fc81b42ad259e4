#pragma once

#include "cli/command.h"

namespace kindred {

void add_delivery(Commands& commands);
void add_delivery_jobs(Commands& commands);  // After add_delivery().
void add_bench_delivery(Commands& commands);

// Where a node's HTTP API has that destination.
[[nodiscard]] std::string destination_path(const std::string& name);

}  // namespace kindred
