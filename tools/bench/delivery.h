#pragma once

#include <functional>

#include "base/json.h"
#include "tools/bench/job_load.h"

namespace kindred {

// Makes a GET, PUT or DELETE call about the named destination. A DELETE drops the jobs that are waiting.
using DestinationApi =
    std::function<Result<Json>(const std::string& method, const std::string& name, const std::string& body)>;

struct DeliveryWorkload {
  std::vector<Address> nodes;
  std::size_t connections = 1;
  std::size_t payload_bytes = 0;
  JobStream stream;         // If it is awaited, the benchmark makes its destination.
  std::uint64_t crowd = 0;  // Jobs of one more source, which wait behind a rate limit.
  bool hang = false;        // Submit as many again to a destination that never answers.
};

// Gives the rate and delays of the stream's jobs. It removes the destinations that it made.
Result<Json> measure_delivery(const DeliveryWorkload& workload, const DestinationApi& api);

}  // namespace kindred
