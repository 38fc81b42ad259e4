#pragma once

#include <array>

#include "base/thread_pool.h"
#include "node/runtime/loop.h"

namespace kindred {

// The threads on which one shard's blocking work runs.
class Lanes {
 public:
  Lanes(Loop& loop, std::size_t shard);

  // As Loop::offload(). Work that requests wait for is noted as a stall if it is slow.
  void offload(Lane lane, Task work, Task done);

  // As in ThreadPool.
  void stop();
  void drop_tasks();

 private:
  Loop& loop_;
  std::array<ThreadPool, kLaneCount> pools_;
};

}  // namespace kindred
