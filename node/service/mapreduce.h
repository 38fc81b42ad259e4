#pragma once

#include <span>
#include <string>

#include "node/service/mapreduce_job.h"

namespace kindred {

// Gives each result encoded in the job's format. Deleted keys are no input, except that keys which the job itself
// lists are read only for a map phase.
Result<Pages<std::string>> run_job(Service& service, MapReduceJob job);

// Some of those results as one list, which is a whole JSON text or Erlang term.
[[nodiscard]] std::string result_list(MapReduceJob::Format format, std::span<const std::string> results);

}  // namespace kindred
