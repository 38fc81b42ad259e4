#pragma once

#include "base/json.h"

// What `kindred status` shows of requests and keys.
namespace kindred {

// Each takes the answer of the route of its name, below /admin.
void print_activity(const Json& activity);
void print_replicas(const Json& inspection);

}  // namespace kindred
