#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "base/size.h"
#include "node/db/journal.h"

namespace kindred {

// How far a journal has been written and how far it has been fsynced, and who waits for the next fsync. Pure.
class SyncState {
 public:
  // One fsync, and those whom it satisfies.
  struct Round {
    JournalPosition through;
    std::vector<Callback<Ok>> waiting;
  };

  void reset(JournalPosition end) { written_ = synced_ = end; }
  void note_written(JournalPosition end) { written_ = end; }

  [[nodiscard]] JournalPosition written() const { return written_; }
  [[nodiscard]] bool is_synced() const { return written_ <= synced_; }

  // Whether the next fsync should not wait for the sync interval.
  [[nodiscard]] bool is_urgent() const {
    // Frequent small fsyncs leave no long one for the end of a journal file to wait for.
    constexpr std::uint64_t kMostUnsynced = 16 * kMiB;
    return !waiting_.empty() || written_.bytes > (synced_.file == written_.file ? synced_.bytes : 0) + kMostUnsynced;
  }

  void wait(Callback<Ok> done) { waiting_.push_back(std::move(done)); }
  std::vector<Callback<Ok>> take_waiting() { return std::exchange(waiting_, {}); }

  // Empty while another is under way.
  std::optional<Round> start_round() {
    if (std::exchange(syncing_, true)) return std::nullopt;
    return Round{written_, take_waiting()};
  }

  void finish_round(const Round& round, bool succeeded) {
    syncing_ = false;
    if (succeeded) synced_ = round.through;
  }

 private:
  JournalPosition written_;
  JournalPosition synced_;
  std::vector<Callback<Ok>> waiting_;
  bool syncing_ = false;
};

}  // namespace kindred
