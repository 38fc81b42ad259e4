#include "node/db/housekeeping.h"

#include <algorithm>
#include <utility>

#include "base/size.h"

namespace kindred {
namespace {

constexpr Duration kIdleAfter = std::chrono::seconds(3);

// A full table is sealed only after an fsync, and between rounds of scans.
constexpr double kFullestUnsealed = 1.25;

}  // namespace

// There is no record of what was erased before this start.
Housekeeping::Housekeeping(Loop& loop, Layers& layers, std::uint64_t memory_bytes, Offload offload,
                           Callback<Ok> progressed)
    : loop_(loop),
      layers_(layers),
      memory_bytes_(memory_bytes),
      offload_(std::move(offload)),
      progressed_(std::move(progressed)),
      may_have_many_markers_(layers.sealed() != nullptr) {}

void Housekeeping::tick(Duration since_last_commit) {
  idle_ = since_last_commit >= kIdleAfter;
  seal_asked_for_ |= idle_ && layers_.fullness() > 0;
  reclaim_space();
}

bool Housekeeping::wants_seal() const {
  return layers_.sealed() == nullptr && (seal_asked_for_ || layers_.fullness() >= 1);
}

bool Housekeeping::is_behind() const {
  const RowTable* sealed = layers_.sealed();
  if (sealed == nullptr || !flushing_) return layers_.fullness() > kFullestUnsealed;
  const double done = static_cast<double>(rows_flushed_ + 1) / static_cast<double>(sealed->rows().size() + 1);
  return layers_.fullness() > (1 + done) / 2;
}

void Housekeeping::flush() {
  if (layers_.sealed() == nullptr || std::exchange(flushing_, true)) return;
  seal_asked_for_ = false;
  rows_flushed_ = 0;
  flush_from(layers_.sealed()->rows().begin(), layers_.journal().end().file);
}

void Housekeeping::flush_from(RowTable::Rows::const_iterator first, std::uint64_t next_journal) {
  struct Slice {
    RowTable::Rows::const_iterator end;
    std::size_t rows = 0;
    Status status = Ok{};
  };
  const auto slice = std::make_shared<Slice>(Slice{first});
  const auto end = layers_.sealed()->rows().end();
  const auto write = [this, first, end, next_journal, slice] {
    const std::uint64_t allowance = std::min(layers_.engine().write_allowance(), memory_bytes_ / 64);
    for (std::uint64_t bytes = 0; slice->end != end && bytes < allowance; ++slice->end) {
      bytes += slice->end->first.size() + (slice->end->second ? slice->end->second->size() : 0);
      ++slice->rows;
    }
    slice->status = layers_.engine().write(first, slice->end);
    if (!slice->status || slice->end != end) return;
    slice->status = layers_.engine().set_first_journal(next_journal);
    if (slice->status) layers_.journal().remove_files_before(next_journal);
  };
  offload_(Lane::flush, write, [this, end, next_journal, slice] {
    rows_flushed_ += slice->rows;
    if (slice->status) slice->end == end ? finish_flush() : flush_from(slice->end, next_journal);
    progressed_(slice->status);
  });
}

void Housekeeping::finish_flush() {
  flushing_ = false;
  // Scans that were begun may still read the table, and freeing it takes too long for the loop.
  auto table = std::make_shared<std::unique_ptr<RowTable>>(layers_.take_sealed());
  const auto nothing = [] {};
  offload_(Lane::scan, nothing, [this, table, nothing] {
    const auto free_table = [table] { table->reset(); };
    offload_(Lane::flush, free_table, nothing);
  });
  if (slow_range_ && !seal_asked_for_) compact_slow_range();
}

void Housekeeping::note_slow_range(RowRange range) {
  if (!may_have_many_markers_ || loop_.now() < next_compaction_) return;
  next_compaction_ = Instant::max();
  slow_range_found_ = loop_.now();
  slow_range_ = std::move(range);
  seal_asked_for_ |= layers_.recent_erasures() >= kManyMarkers;
  if (!seal_asked_for_ && layers_.sealed() == nullptr) compact_slow_range();
  progressed_(Ok{});
}

// Compacting by hand is costly, so it gets at most a fifth of the time.
void Housekeeping::compact_slow_range() {
  const auto compact = [this, range = *std::exchange(slow_range_, std::nullopt)] { layers_.engine().compact(range); };
  offload_(Lane::compaction, compact, [this] {
    next_compaction_ = loop_.now() + std::max<Duration>((loop_.now() - slow_range_found_) * 4, std::chrono::seconds(1));
  });
}

// LevelDB merges levels only while it is written to, so each could keep an old value of every key for ever.
void Housekeeping::reclaim_space() {
  if (!idle_ || reclaiming_ || layers_.sealed() != nullptr || layers_.fullness() > 0) return;
  if (!reclaim_from_) {
    if (replaced_bytes_ < memory_bytes_ / 64 || replaced_bytes_ < layers_.engine().disk_bytes() / 4) return;
    replaced_bytes_ = 0;
    reclaim_from_ = "";
  }
  reclaiming_ = true;
  const auto range = std::make_shared<RowRange>(RowRange{*reclaim_from_});
  const auto compact = [this, range] {
    *range = layers_.engine().range_from(range->first, std::min(memory_bytes_ / 4, 256 * kMiB));
    layers_.engine().compact(*range);
  };
  offload_(Lane::compaction, compact, [this, range] {
    reclaiming_ = false;
    reclaim_from_ = range->last;
  });
}

}  // namespace kindred
