#pragma once

#include "node/db/recovery.h"
#include "node/runtime/loop.h"

namespace kindred {

// An index's work in the background: flushing sealed tables to LevelDB, and compacting where LevelDB would not.
class Housekeeping {
 public:
  // It keeps `open.flushed` and `open.index_bytes` up to date. `progressed` is told after each step of a flush, and
  // whenever a seal may have become due.
  Housekeeping(Loop& loop, Files& files, const DatabaseOptions& options, Recovered& open, Offload offload,
               Callback<Ok> progressed);

  // Call this about once a second. An idle database is flushed and tidied.
  void tick(bool idle, bool cleaning, bool has_room);

  // `end` is that of the last commit. The layers must not be frozen.
  void seal_if_due(LogPosition end);
  void seal_soon() { seal_asked_for_ = flush_is_awaited_ = true; }

  // Starts on the sealed table, if there is one. The log must be fsynced through awaited_commit().
  void flush_if_due(std::uint64_t free_bytes, bool has_room);
  [[nodiscard]] std::uint64_t awaited_commit() const { return sealed_at_.commit; }

  // Whether commits must wait for a seal or a flush. They keep step with a flush, so that none waits for all of it.
  [[nodiscard]] bool is_behind() const;

  // No further step is started.
  void stop() { stopped_ = true; }

  // Deletion markers make this range slow.
  void note_slow_range(RowRange range);

  void note_erased() { may_have_many_markers_ |= ++erased_ >= kManyMarkers; }
  void note_replaced(std::uint64_t bytes) { replaced_bytes_ += bytes; }

 private:
  static constexpr std::uint64_t kManyMarkers = 1000;

  [[nodiscard]] double share_flushed() const;
  [[nodiscard]] double flush_urgency() const;
  void flush_next(const std::shared_ptr<RowTable::Order>& order);
  void finish_flush();
  void compact_slow_range();
  void reclaim_space();

  Loop& loop_;
  Files& files_;
  const DatabaseOptions& options_;
  Recovered& open_;
  Layers& layers_;
  Offload offload_;
  Callback<Ok> progressed_;
  bool stopped_ = false;

  bool seal_asked_for_;
  std::uint64_t most_unflushed_ = UINT64_MAX;  // Bytes of the log.
  bool was_idle_ = false;
  LogPosition sealed_at_;
  bool flushing_ = false;
  bool flush_is_awaited_ = false;
  bool flush_lacks_room_ = false;
  std::size_t rows_flushed_ = 0;

  bool may_have_many_markers_;
  std::uint64_t erased_ = 0;
  std::optional<RowRange> slow_range_;  // Waits for its erasures to be flushed.
  Instant slow_range_found_{};
  Instant next_compaction_{};

  std::uint64_t replaced_bytes_ = 0;
  std::optional<std::string> reclaim_from_;
  bool reclaiming_ = false;
};

}  // namespace kindred
