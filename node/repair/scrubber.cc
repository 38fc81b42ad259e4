#include "node/repair/scrubber.h"

#include <utility>

#include "node/cluster/stored_properties.h"

namespace kindred {
namespace {

struct Slice {
  std::uint64_t bytes = 0;
  std::string next;  // Empty at the end of the store.
  Outliers outliers;
};

}  // namespace

Scrubber::Scrubber(ShardContext& shard, Store& store, Census& census)
    : shard_(shard),
      store_(store),
      census_(census),
      throttle_(shard.loop, shard.options.scrub_bytes_per_second / shard.shard_count),
      routine_(shard.loop, shard.log, "scrub", shard.options.repair_interval, [this, &shard](Callback<Ok> done) {
        if (shard.options.scrub_bytes_per_second == 0 || store_.damage()) return done(Ok{});
        const auto step = [this](const Callback<Next>& next) {
          throttle_.when_paid([this, next] { read_slice(next); });
        };
        repeat(shard.loop, step, std::move(done));
      }) {
  // A bucket that is given a document_kind may hold values that are no such documents, and status should soon say so.
  shard_.view.subscribe([this](const ClusterView& before) {
    const ClusterView& view = *shard_.view;
    if (!view.ready() || (before.ready() && before.settings == view.settings && before.config == view.config)) return;
    if (const std::string kinds = document_kinds(view); std::exchange(document_kinds_, kinds) != kinds) routine_.wake();
  });
}

// Reading is all it takes: LevelDB checks each block's checksum, and the database reports a failure to the store.
void Scrubber::read_slice(const Callback<Next>& next) {
  const auto walk = [start = position_, view = *shard_.view,
                     most = throttle_.step(kMiB)](Cursor& cursor) -> Result<Slice> {
    Slice slice;
    for (cursor.seek(start); cursor.valid() && slice.bytes < most; cursor.next()) {
      slice.bytes += cursor.row().size() + cursor.value().size();
      Census::examine(cursor, view, slice.outliers);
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
