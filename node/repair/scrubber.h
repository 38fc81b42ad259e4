#pragma once

#include "node/repair/throttle.h"
#include "node/runtime/periodic_job.h"
#include "node/store/sweeps.h"

namespace kindred {

// Slowly reads the whole store, over and over, so that damage is found even where no client looks. Reading is all it
// takes: the store checks each block and each entry, and mends what is wrong.
class Scrubber {
 public:
  // Reads one slice with scrub() of node/store/sweeps.h, and may look at the objects in it.
  using ReadSlice = std::function<Async<ScrubStep>(std::string position, std::uint64_t bytes)>;

  Scrubber(ShardContext& shard, ReadSlice read_slice);

  // Has a pass start soon.
  void wake() { job_.wake(); }

 private:
  Async<Ok> run_pass();

  ShardContext& shard_;
  ReadSlice read_slice_;
  Throttle throttle_;
  std::string position_;
  PeriodicJob job_;
};

}  // namespace kindred
