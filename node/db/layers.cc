#include "node/db/layers.h"

#include <leveldb/iterator.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/size.h"

namespace kindred {

Result<std::unique_ptr<Layers>> Layers::open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes) {
  std::unique_ptr<Layers> layers(new Layers(files, memory_bytes));
  Result<std::unique_ptr<Engine>> engine =
      Engine::open(files, path, memory_bytes, !Journal::has_checkpoint(files, path));
  if (!engine) return engine.error();
  const Result<std::uint64_t> first = (*engine)->first_journal();
  if (!first) return first.error();
  Result<std::unique_ptr<Journal>> journal = Journal::open(files, path, *first, *layers->recent_);
  if (!journal) return journal.error();
  layers->engine_ = std::move(*engine);
  layers->journal_ = std::move(*journal);
  if (layers->journal_->end().file > *first) layers->seal();
  return layers;
}

Result<std::optional<std::string_view>> Layers::get(const std::string& row) {
  for (const RowTable* table : {&held_, recent_.get(), sealed_.get()}) {
    const RowChange* change = table != nullptr ? table->find(row) : nullptr;
    if (change != nullptr) return std::optional<std::string_view>(*change);
  }
  if (fetched_.capacity() > kMiB) std::string().swap(fetched_);
  const Result<bool> found = engine_->get(row, fetched_);
  if (!found) return found.error();
  return *found ? std::optional<std::string_view>(fetched_) : std::nullopt;
}

void Layers::absorb(RowChanges& changes) {
  RowTable& table = frozen_ ? held_ : *recent_;
  for (auto& [row, change] : changes) {
    journalled_bytes_ += row.size() + (change ? change->size() : 0);
    if (!change) ++recent_erasures_;
    table.set(row, std::move(change));
  }
}

std::function<Cursor()> Layers::cursors() const {
  const RowTable* held = held_.rows().empty() ? nullptr : &held_;
  return [this, tables = std::array<const RowTable*, 3>{sealed_.get(), recent_.get(), held}] {
    std::unique_ptr<leveldb::Iterator> rows = engine_->rows();
    for (const RowTable* table : tables) {
      if (table != nullptr && !table->rows().empty()) rows = table->over(std::move(rows));
    }
    return Cursor(std::move(rows), files_);
  };
}

void Layers::thaw() {
  frozen_ = false;
  recent_->take_all_from(held_);
}

void Layers::seal() {
  sealed_ = std::exchange(recent_, std::make_unique<RowTable>());
  journalled_bytes_ = 0;
  recent_erasures_ = 0;
}

double Layers::fullness() const {
  // A start replays two journal files at worst, and these sizes keep that to about a second.
  const std::uint64_t table_limit = std::min(memory_bytes_ / 7, 146 * kMiB);
  const std::uint64_t journal_limit = std::min(memory_bytes_ / 4, 256 * kMiB);
  return std::max(static_cast<double>(recent_->bytes() + held_.bytes()) / static_cast<double>(table_limit),
                  static_cast<double>(journalled_bytes_) / static_cast<double>(journal_limit));
}

}  // namespace kindred
