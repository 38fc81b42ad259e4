// Reading a database's rows in order.
#include <utility>

#include "node/storage/database.h"
#include "node/storage/housekeeping.h"

namespace kindred {

void Database::scan_rows(Scan scan) {
  // If the commit fails, what is on disk can still be read.
  when_durable(Durability::configured, [this, scan = std::move(scan)](const Status&) mutable {
    if (!layers_) return scan.done(*failure_);
    waiting_scans_.push_back(std::move(scan));
    start_scans();
  });
}

// Scans run in rounds, during which the layers are frozen. So they need no lock, and each sees one moment.
void Database::start_scans() {
  struct Outcome {
    Status status = Ok{};
    std::optional<RowRange> littered;
  };
  if (waiting_scans_.empty() || running_scans_ > 0 || roll_due_) return;
  layers_->freeze();
  running_scans_ = waiting_scans_.size();
  for (Scan& scan : std::exchange(waiting_scans_, {})) {
    auto outcome = std::make_shared<Outcome>();
    auto work = [new_cursor = layers_->cursors(), walk = std::move(scan.walk), outcome] {
      Cursor cursor = new_cursor();
      const Status walked = walk(cursor);
      *outcome = {cursor.status() ? walked : cursor.status(), cursor.littered()};
    };
    borrow(Lane::scan, std::move(work), [this, outcome, done = std::move(scan.done)] {
      if (--running_scans_ == 0) layers_->thaw();
      if (!outcome->status) notice(outcome->status.error());
      if (outcome->littered && has_room()) housekeeping_->clear_litter(*outcome->littered);
      done(outcome->status);
      go_on(Ok{});
    });
  }
}

Status Database::read_table(std::string_view prefix,
                            const std::function<bool(std::string_view, std::string_view)>& visit) {
  if (!layers_) return *failure_;
  Cursor cursor = layers_->cursors()();
  for (cursor.seek(prefix); cursor.within(prefix); cursor.next()) {
    if (!visit(cursor.row().substr(prefix.size()), cursor.value())) {
      return Error{ErrorCode::damaged, "malformed row in " + options_.path};
    }
  }
  return cursor.status();
}

}  // namespace kindred
