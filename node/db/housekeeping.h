#pragma once

#include "node/db/layers.h"
#include "node/runtime/loop.h"

namespace kindred {

// A database's work in the background: flushing sealed tables to LevelDB, and compacting where LevelDB would not.
class Housekeeping {
 public:
  // `progressed` is told after each step of a flush, and whenever wants_seal() may have become true.
  Housekeeping(Loop& loop, Layers& layers, std::uint64_t memory_bytes, Offload offload, Callback<Ok> progressed);

  // Call this about once a second. A database that has long been left alone is flushed and tidied.
  void tick(Duration since_last_commit);

  [[nodiscard]] bool wants_seal() const;

  // Starts on the sealed table, if there is one. It must belong to the files before the journal's present one.
  void flush();

  // Whether commits must wait for a seal or a flush. They keep step with a flush, so that none waits for all of it.
  [[nodiscard]] bool is_behind() const;

  // Deletion markers make this range slow.
  void note_slow_range(RowRange range);

  void note_erased() { may_have_many_markers_ |= ++erased_ >= kManyMarkers; }
  void note_replaced(std::uint64_t bytes) { replaced_bytes_ += bytes; }

 private:
  static constexpr std::uint64_t kManyMarkers = 1000;

  void flush_from(RowTable::Rows::const_iterator first, std::uint64_t next_journal);
  void finish_flush();
  void compact_slow_range();
  void reclaim_space();

  Loop& loop_;
  Layers& layers_;
  std::uint64_t memory_bytes_;
  Offload offload_;
  Callback<Ok> progressed_;

  bool flushing_ = false;
  bool seal_asked_for_ = false;
  std::size_t rows_flushed_ = 0;

  bool may_have_many_markers_;
  std::uint64_t erased_ = 0;
  std::optional<RowRange> slow_range_;  // Waits for its erasures to be flushed.
  Instant slow_range_found_{};
  Instant next_compaction_{};

  std::uint64_t replaced_bytes_ = 0;
  std::optional<std::string> reclaim_from_;
  bool reclaiming_ = false;
  bool idle_ = false;
};

}  // namespace kindred
