#pragma once

#include <cstdint>
#include <functional>

#include "base/time.h"
#include "node/runtime/stalls.h"

namespace kindred {

using Task = std::function<void()>;

// Where blocking work runs. Each loop has one thread for each lane, which takes its work in order. The exceptions are
// `read` and `compute`, which have several, so that their work may end in any order.
enum class Lane { commit, sync, scan, flush, compaction, read, allocation, cleaning, salvage, compute };
inline constexpr std::size_t kLaneCount = 10;

// Something that does as Loop::offload() does.
using Offload = std::function<void(Lane lane, Task work, Task done)>;

// One shard's thread, clocks and randomness: real in production, seeded in the simulator. Only post() may be called
// from another thread. A loop is stopped, and its waiting tasks dropped unrun, before the node that uses it is
// destroyed, so a task may point at any part of the node.
class Loop {
 public:
  virtual ~Loop() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  [[nodiscard]] virtual WallTime wall_time() const = 0;
  [[nodiscard]] virtual std::uint64_t random() = 0;

  // Runs `task` on this loop after the work that is ready now. Tasks from one thread run in order.
  virtual void post(Task task) = 0;

  // As post(), but it also waits for the work that those tasks give rise to. Used to batch their messages.
  virtual void post_last(Task task) = 0;

  // Runs `task` once after `delay`. A timer cannot be cancelled, so its task checks that it is still wanted.
  virtual void after(Duration delay, Task task) = 0;

  // Runs `work` off the loop and then `done` on it. `work` may touch nothing that the loop touches meanwhile.
  virtual void offload(Lane lane, Task work, Task done) = 0;

  // What has lately kept this loop's requests waiting. Whoever sees such a wait notes it here.
  Stalls stalls;
};

}  // namespace kindred
