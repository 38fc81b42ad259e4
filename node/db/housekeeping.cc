#include "node/db/housekeeping.h"

#include <algorithm>
#include <utility>

#include "base/size.h"
#include "node/db/released_journal.h"

namespace kindred {
namespace {

// A full table is sealed only between rounds of scans.
constexpr double kFullestUnsealed = 1.25;

}  // namespace

// There is no record of what was erased before this start.
Housekeeping::Housekeeping(Loop& loop, Files& files, const DatabaseOptions& options, Recovered& open, Offload offload,
                           Callback<Ok> progressed)
    : loop_(loop),
      files_(files),
      options_(options),
      open_(open),
      layers_(*open.layers),
      offload_(std::move(offload)),
      progressed_(std::move(progressed)),
      seal_asked_for_(layers_.fullness() > 0),
      may_have_many_markers_(seal_asked_for_) {}

void Housekeeping::tick(bool idle, bool cleaning, bool has_room) {
  // The cleaner cannot touch the part of the log that a start would replay, so that must stay a small part.
  most_unflushed_ = std::max(open_.log->space().totals().live / 4, std::min(options_.memory_bytes / 16, 16 * kMiB));
  // The cleaner works on in an idle store, and a flush each second would have the whole index compacted every few.
  const bool has_settled = std::exchange(was_idle_, idle) ? idle && !cleaning : idle;
  seal_asked_for_ |= layers_.fullness() > 0 && (has_settled || !has_room || layers_.logged_bytes() > most_unflushed_);
  if (idle && has_room) reclaim_space();
}

void Housekeeping::seal_if_due(LogPosition end) {
  if (layers_.sealed() != nullptr || (!seal_asked_for_ && layers_.fullness() < 1)) return;
  layers_.seal();
  sealed_at_ = end;
  seal_asked_for_ = false;
}

bool Housekeeping::is_behind() const {
  // Only deletes are taken then, and they are the way to make room.
  if (flush_lacks_room_) return false;
  if (!flushing_) return layers_.fullness() > kFullestUnsealed;
  return layers_.fullness() > (1 + share_flushed()) / 2;
}

double Housekeeping::share_flushed() const {
  return static_cast<double>(rows_flushed_ + 1) / static_cast<double>(layers_.sealed()->size() + 1);
}

// It reaches 1 well before commits or the next seal would have to wait, since LevelDB makes its file only once it has
// the last row.
double Housekeeping::flush_urgency() const {
  constexpr double kCalmUntil = 0.2;
  constexpr double kUrgentAt = 0.45;
  if (!flushing_) return 0;
  if (flush_is_awaited_ || slow_range_) return 1;
  const double logged = static_cast<double>(layers_.logged_bytes()) / static_cast<double>(most_unflushed_);
  const double lag = std::max(layers_.fullness(), logged) - share_flushed() / 4;
  return (lag - kCalmUntil) / (kUrgentAt - kCalmUntil);
}

void Housekeeping::flush_if_due(std::uint64_t free_bytes, bool has_room) {
  layers_.engine().pace().set_flush_urgency(has_room ? flush_urgency() : 1);
  if (layers_.sealed() == nullptr || flushing_) return;
  flush_lacks_room_ = free_bytes < layers_.sealed()->bytes() / 2;
  if (flush_lacks_room_) return;
  flushing_ = true;
  rows_flushed_ = 0;
  flush_next(std::make_shared<RowTable::Order>());
}

void Housekeeping::flush_next(const std::shared_ptr<RowTable::Order>& order) {
  struct Slice {
    std::size_t end = 0;
    Status status = Ok{};
    std::uint64_t index_bytes = 0;
  };
  const auto slice = std::make_shared<Slice>(Slice{rows_flushed_});
  const auto write = [this, &table = *layers_.sealed(), order, first = rows_flushed_, slice] {
    Engine& engine = layers_.engine();
    const auto rest = std::bind_front(&Pace::rest, &engine.pace());
    if (first == 0) *order = table.order(rest);
    rest();
    const std::uint64_t allowance = std::min(engine.write_allowance(), options_.memory_bytes / 64);
    for (std::uint64_t bytes = 0; slice->end < order->size() && bytes < allowance; ++slice->end) {
      const RowTable::Row row = table.at((*order)[slice->end]);
      bytes += row.name.size() + row.value.value_or("").size();
    }
    slice->status = engine.write(table, std::span(*order).subspan(first, slice->end - first));
    if (!slice->status || slice->end < order->size()) return;
    slice->status = engine.set_replay_point(open_.journal, sealed_at_);
    if (slice->status) remove_journal_before(files_, options_.path, open_.journal);
    slice->index_bytes = engine.disk_bytes();
  };
  offload_(Lane::flush, write, [this, order, slice] {
    rows_flushed_ = slice->end;
    if (slice->status && !stopped_ && slice->end < order->size()) flush_next(order);
    if (slice->status && !stopped_ && slice->end == order->size()) {
      open_.flushed = sealed_at_;
      open_.index_bytes = slice->index_bytes;
      finish_flush();
    }
    progressed_(slice->status);
  });
}

void Housekeeping::finish_flush() {
  flushing_ = false;
  flush_is_awaited_ &= seal_asked_for_;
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
  if (reclaiming_ || layers_.sealed() != nullptr || layers_.fullness() > 0) return;
  if (!reclaim_from_) {
    if (replaced_bytes_ < options_.memory_bytes / 64 || replaced_bytes_ < open_.index_bytes / 4) return;
    replaced_bytes_ = 0;
    reclaim_from_ = "";
  }
  reclaiming_ = true;
  const auto range = std::make_shared<RowRange>(RowRange{*reclaim_from_});
  const auto index_bytes = std::make_shared<std::uint64_t>();
  const auto compact = [this, range, index_bytes] {
    *range = layers_.engine().range_from(range->first, std::min(options_.memory_bytes / 4, 256 * kMiB));
    layers_.engine().compact_at_leisure(*range);
    *index_bytes = layers_.engine().disk_bytes();
  };
  offload_(Lane::compaction, compact, [this, range, index_bytes] {
    open_.index_bytes = *index_bytes;
    reclaiming_ = false;
    reclaim_from_ = range->last;
  });
}

}  // namespace kindred
