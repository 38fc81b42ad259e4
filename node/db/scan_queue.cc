#include "node/db/scan_queue.h"

#include <utility>

namespace kindred {

void ScanQueue::start_round(Layers& layers) {
  if (waiting_.empty() || is_running()) return;
  layers.freeze();
  running_ = waiting_.size();
  for (Scan& scan : std::exchange(waiting_, {})) {
    auto outcome = std::make_shared<Outcome>();
    auto work = [new_cursor = layers.cursors(), walk = std::move(scan.walk), outcome] {
      Cursor cursor = new_cursor();
      const Status walked = walk(cursor);
      *outcome = {cursor.status() ? walked : cursor.status(), cursor.slow_range()};
    };
    offload_(Lane::scan, std::move(work), [this, &layers, outcome, done = std::move(scan.done)] {
      if (--running_ == 0) layers.thaw();
      finished_(*outcome, done);
    });
  }
}

}  // namespace kindred
