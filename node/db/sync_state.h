#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/size.h"
#include "node/db/commit_record.h"

namespace kindred {

// How far a log has been written and how far it has been fsynced, and who waits for the next fsync. Pure.
class SyncState {
 public:
  // One fsync, and those whom it satisfies.
  struct Round {
    LogPosition from;
    LogPosition through;
    std::vector<Callback<Ok>> waiting;
  };

  // All up to here is written and fsynced.
  void reset(LogPosition end) {
    written_ = synced_ = end;
    unsynced_bytes_ = 0;
  }
  void note_written(LogPosition end, std::uint64_t bytes) {
    written_ = end;
    unsynced_bytes_ += bytes;
  }

  [[nodiscard]] LogPosition written() const { return written_; }
  [[nodiscard]] LogPosition synced() const { return synced_; }
  [[nodiscard]] bool is_synced() const { return written_.commit <= synced_.commit; }

  // Whether the next fsync should not wait for the sync interval. Frequent small ones leave no long one to wait for.
  [[nodiscard]] bool is_urgent() const { return !waiting_.empty() || unsynced_bytes_ > 16 * kMiB; }

  void wait(Callback<Ok> done) { waiting_.push_back(std::move(done)); }
  std::vector<Callback<Ok>> take_waiting() { return std::exchange(waiting_, {}); }

  // Empty while another is under way.
  std::optional<Round> start_round() {
    if (std::exchange(syncing_, true)) return std::nullopt;
    unsynced_bytes_ = 0;
    return Round{synced_, written_, take_waiting()};
  }

  void finish_round(const Round& round, bool succeeded) {
    syncing_ = false;
    if (succeeded) synced_ = round.through;
  }

 private:
  LogPosition written_;
  LogPosition synced_;
  std::uint64_t unsynced_bytes_ = 0;
  std::vector<Callback<Ok>> waiting_;
  bool syncing_ = false;
};

}  // namespace kindred
