#pragma once

#include "node/monitor/census.h"
#include "node/runtime/async.h"
#include "node/runtime/routine.h"
#include "node/runtime/throttle.h"
#include "node/storage/store.h"

namespace kindred {

// Slowly reads the whole store, over and over, so that damage is found even where no client looks. The census
// is told what it passes.
class Scrubber {
 public:
  Scrubber(ShardContext& shard, Store& store, Census& census);

 private:
  void read_slice(const Callback<Next>& next);

  ShardContext& shard_;
  Store& store_;
  Census& census_;
  Throttle throttle_;
  std::string position_;
  std::string document_kinds_;
  Routine routine_;
};

}  // namespace kindred
