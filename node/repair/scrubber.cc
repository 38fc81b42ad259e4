#include "node/repair/scrubber.h"

namespace kindred {
namespace {

struct Slice {
  std::uint64_t bytes = 0;
  std::string next;  // Empty at the end of the store.
  Outliers outliers;
};

}  // namespace

Scrubber::Scrubber(ShardContext& shard, Store& store, Census& census)
    : store_(store),
      census_(census),
      throttle_(shard.loop, shard.options.scrub_bytes_per_second / shard.shard_count),
      routine_(shard.loop, shard.log, "scrub", shard.options.repair_interval, [this, &shard](Callback<Ok> done) {
        if (shard.options.scrub_bytes_per_second == 0 || store_.damage()) return done(Ok{});
        const auto step = [this](const Callback<Next>& next) {
          throttle_.when_paid([this, next] { read_slice(next); });
        };
        repeat(shard.loop, step, std::move(done));
      }) {}

// Reading is all it takes: LevelDB checks each block's checksum, and the database reports a failure to the store.
void Scrubber::read_slice(const Callback<Next>& next) {
  const auto walk = [start = position_, most = throttle_.step(kMiB)](Cursor& cursor) -> Result<Slice> {
    Slice slice;
    for (cursor.seek(start); cursor.valid() && slice.bytes < most; cursor.next()) {
      slice.bytes += cursor.row().size() + cursor.value().size();
      Census::examine(cursor, slice.outliers);
    }
    if (cursor.valid()) slice.next = cursor.row();
    return slice;
  };
  store_.database().scan<Slice>(walk, on_success<Slice>(next, [this, next](Slice slice) {
                                  throttle_.spend(slice.bytes);
                                  census_.add(slice.outliers);
                                  position_ = std::move(slice.next);
                                  next(position_.empty() ? Next::stop : Next::again);
                                }));
}

}  // namespace kindred
