#pragma once

#include <string>
#include <vector>

#include "node/service/mapreduce_job.h"

namespace kindred {

// Some results of one phase, each encoded in the job's format. There is at least one.
struct PhaseResults {
  std::uint32_t phase = 0;
  std::vector<std::string> results;

  // As one list, which is a whole JSON text or Erlang term.
  [[nodiscard]] std::string list(MapReduceJob::Format format) const;
};

// Gives the results of the phases that are kept, in the order of the phases, and at most one item on a page. Deleted
// keys are no input, except that keys which the job itself lists are read only for a map phase.
Result<Pages<PhaseResults>> run_job(Service& service, MapReduceJob job);

}  // namespace kindred
