#include "node/repair/scrubber.h"

namespace kindred {

Scrubber::Scrubber(ShardContext& shard, ReadSlice read_slice)
    : shard_(shard),
      read_slice_(std::move(read_slice)),
      throttle_(shard.loop, shard.options.scrub_bytes_per_second / shard.store_count),
      job_(shard.loop, shard.log, "scrub", shard.options.repair_interval, [this] { return run_pass(); }) {}

Async<Ok> Scrubber::run_pass() {
  if (shard_.options.scrub_bytes_per_second == 0) co_return Ok{};
  do {
    co_await throttle_.wait();
    ScrubStep step = co_await read_slice_(position_, throttle_.step(kMiB));
    throttle_.spend(step.bytes);
    position_ = std::move(step.next);
  } while (!position_.empty());
  co_return Ok{};
}

}  // namespace kindred
