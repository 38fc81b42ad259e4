#include "node/db/scan_queue.h"

#include <utility>

namespace kindred {

void ScanQueue::start_round(Layers& layers, const std::shared_ptr<const LogFiles>& files) {
  if (waiting_.empty() || is_running()) return;
  layers.freeze();
  running_ = waiting_.size();
  for (Scan& scan : std::exchange(waiting_, {})) {
    auto outcome = std::make_shared<Outcome>();
    auto work = [new_cursor = layers.cursors(files), walk = scan.walk, outcome] {
      Cursor cursor = new_cursor();
      const Status walked = walk(cursor);
      const Status read = cursor.status();
      *outcome = {read ? walked : read, !read && read.error().code == ErrorCode::damaged, cursor.slow_range()};
    };
    offload_(Lane::scan, std::move(work), [this, &layers, outcome, scan = std::move(scan)] {
      if (--running_ == 0) layers.thaw();
      finished_(*outcome, scan);
    });
  }
}

void ScanQueue::fail_waiting(const Error& error) {
  for (const Scan& scan : std::exchange(waiting_, {})) scan.done(error);
}

}  // namespace kindred
