#pragma once

#include <array>
#include <cstdint>

#include "node/service/meter.h"

namespace kindred {

// What one shard's clients have been doing.
struct Traffic {
  enum Measure : std::uint8_t {
    get_micros,
    get_siblings,
    get_bytes,
    put_micros,  // Deletes included.
    index_queries,
    listings,
    mapreduce_jobs,
    pb_connects,
    replica_reads,  // These three follow the shard's counters.
    read_repairs,
    overloads,
    kMeasures,
  };

  std::array<Meter, kMeasures> meters;
  std::uint64_t pb_connections = 0;  // Open now.
};

}  // namespace kindred
