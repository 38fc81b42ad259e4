#include "node/db/layers.h"

#include <leveldb/iterator.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/size.h"

namespace kindred {

Layers::Layers(std::unique_ptr<Engine> engine, leveldb::Env& clock, std::uint64_t memory_bytes, Classify classify)
    : engine_(std::move(engine)),
      clock_(clock),
      memory_bytes_(memory_bytes),
      classify_(classify),
      cache_(memory_bytes / 8 * 3) {}

Result<std::unique_ptr<Layers>> Layers::open(std::unique_ptr<Engine> engine, leveldb::Env& clock,
                                             std::uint64_t memory_bytes, Classify classify) {
  std::unique_ptr<Layers> layers(new Layers(std::move(engine), clock, memory_bytes, classify));
  if (const Status read = layers->engine_->read_resident(classify, layers->resident_); !read) return read.error();
  return layers;
}

std::optional<RowView> Layers::find(const std::string& row) const {
  engine_->pace().note_use();
  const RowClass row_class = class_of(row, classify_);
  if (row_class == RowClass::resident) {
    const auto found = resident_.find(row);
    return found == resident_.end() ? RowView() : RowView(found->second);
  }
  if (row_class == RowClass::cached) {
    if (const std::optional<RowView> cached = cache_.find(row)) return cached;
  }
  for (const RowTable* table : {held_.get(), recent_.get(), sealed_.get()}) {
    if (const std::optional<RowView> change = table != nullptr ? table->find(row) : std::nullopt) return change;
  }
  return std::nullopt;
}

void Layers::remember(const std::string& row, RowView value) {
  if (class_of(row, classify_) == RowClass::cached) cache_.set(row, value);
}

void Layers::absorb(std::string_view row, RowView change) {
  const RowClass row_class = class_of(row, classify_);
  if (row_class == RowClass::cached) cache_.set(row, change);
  if (row_class == RowClass::resident) apply_change(resident_, row, change);
  if (!change) ++recent_erasures_;
  (frozen_ ? held_ : recent_)->set(row, change);
}

std::function<Cursor()> Layers::cursors(std::shared_ptr<const LogFiles> files) const {
  engine_->pace().note_use();
  const RowTable* held = held_->size() == 0 ? nullptr : held_.get();
  return [this, files = std::move(files), tables = std::array<const RowTable*, 3>{sealed_.get(), recent_.get(), held}] {
    std::unique_ptr<leveldb::Iterator> rows = engine_->rows();
    for (const RowTable* table : tables) {
      if (table != nullptr) rows = table->over(std::move(rows));
    }
    return Cursor(std::move(rows), clock_, files);
  };
}

void Layers::thaw() {
  frozen_ = false;
  if (held_->size() == 0) return;
  for (std::size_t number = 0; number < held_->size(); ++number) {
    const RowTable::Row row = held_->at(number);
    recent_->set(row.name, row.value);
  }
  held_ = std::make_unique<RowTable>();
}

void Layers::seal() {
  sealed_ = std::exchange(recent_, std::make_unique<RowTable>(recent_->size()));
  logged_bytes_ = 0;
  recent_erasures_ = 0;
}

std::unique_ptr<RowTable> Layers::take_sealed() {
  ++flushes_;
  return std::move(sealed_);
}

double Layers::fullness() const {
  // A start replays the log of two tables at worst, and these sizes keep that to about a second.
  const std::uint64_t table_limit = std::min(memory_bytes_ / 10, 100 * kMiB);
  const std::uint64_t log_limit = std::min(memory_bytes_ / 4, 256 * kMiB);
  return std::max(static_cast<double>(recent_->bytes() + held_->bytes()) / static_cast<double>(table_limit),
                  static_cast<double>(logged_bytes_) / static_cast<double>(log_limit));
}

}  // namespace kindred
