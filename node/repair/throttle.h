#pragma once

#include <cstdint>

#include "node/runtime/coroutine.h"
#include "node/view/shard_context.h"

namespace kindred {

// Holds background work to a number of bytes a second. Work spends first, and waits before its next step.
class Throttle {
 public:
  // A rate of zero is no limit.
  Throttle(Loop& loop, std::uint64_t bytes_per_second) : loop_(loop), rate_(bytes_per_second) {}

  // This one also yields to clients: while they keep the shard busy, its steps are small and its rate is low.
  Throttle(const ShardContext& shard, std::uint64_t bytes_per_second);

  void set_rate(std::uint64_t bytes_per_second) { rate_ = bytes_per_second; }
  void spend(std::uint64_t bytes);

  // How much to do between waits, so that the flow is smooth.
  [[nodiscard]] std::uint64_t step(std::uint64_t most);

  // Ends when what has been spent is within the rate again, or at `deadline` if that is sooner.
  Async<Ok> wait(Instant deadline = Instant::max());

 private:
  [[nodiscard]] bool is_yielding();

  Loop& loop_;
  std::uint64_t rate_;
  Instant next_allowed_{};

  const ShardContext* shard_ = nullptr;  // Null if it does not yield to clients.
  Instant sampled_at_{};
  std::uint64_t requests_then_ = 0;
  bool busy_ = false;
};

}  // namespace kindred
