#include "node/db/row_table.h"

#include <leveldb/iterator.h>
#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>

namespace kindred {
namespace {

// What a row costs in the tree, the index and the allocator, beside its bytes.
constexpr std::size_t kRowOverhead = 176;

std::uint64_t hash_of_row(std::string_view row) { return XXH3_64bits(row.data(), row.size()); }
std::size_t bytes_in(const RowChange& change) { return change ? change->capacity() : 0; }

class Overlay final : public leveldb::Iterator {
 public:
  Overlay(const RowTable::Rows& top, std::unique_ptr<leveldb::Iterator> below)
      : top_(top), below_(std::move(below)), next_(top.end()) {}

  [[nodiscard]] bool Valid() const override { return shown_ != nullptr || below_->Valid(); }
  [[nodiscard]] leveldb::Slice key() const override { return shown_ != nullptr ? shown_->first : below_->key(); }
  [[nodiscard]] leveldb::Slice value() const override { return shown_ != nullptr ? *shown_->second : below_->value(); }
  [[nodiscard]] leveldb::Status status() const override { return below_->status(); }

  void SeekToFirst() override { Seek({}); }

  void Seek(const leveldb::Slice& row) override {
    next_ = top_.lower_bound(std::string_view(row.data(), row.size()));
    below_->Seek(row);
    settle(Way::forwards);
  }

  void SeekToLast() override {
    next_ = top_.end();
    below_->SeekToLast();
    settle(Way::backwards);
  }

  void Next() override {
    if (way_ == Way::backwards) Seek(key().ToString());
    if (shown_ == nullptr) below_->Next();
    settle(Way::forwards);
  }

  void Prev() override {
    if (way_ == Way::forwards) {
      const std::string row = key().ToString();
      next_ = top_.lower_bound(row);
      below_->Seek(row);
      below_->Valid() ? below_->Prev() : below_->SeekToLast();
    } else if (shown_ == nullptr) {
      below_->Prev();
    }
    settle(Way::backwards);
  }

 private:
  enum class Way { forwards, backwards };

  // Takes changes for as long as they come before the row below, or replace it, until one has a value to show.
  void settle(Way way) {
    way_ = way;
    const bool forwards = way == Way::forwards;
    for (shown_ = nullptr; shown_ == nullptr && next_ != (forwards ? top_.end() : top_.begin());) {
      const RowTable::Rows::value_type& change = forwards ? *next_ : *std::prev(next_);
      if (below_->Valid()) {
        const int order = leveldb::Slice(change.first).compare(below_->key());
        if (forwards ? order > 0 : order < 0) return;
        if (order == 0) forwards ? below_->Next() : below_->Prev();
      }
      forwards ? ++next_ : --next_;
      if (change.second) shown_ = &change;
    }
  }

  const RowTable::Rows& top_;
  std::unique_ptr<leveldb::Iterator> below_;
  RowTable::Rows::const_iterator next_;                // The first change not yet taken; going backwards, one past it.
  const RowTable::Rows::value_type* shown_ = nullptr;  // Null while the row below is shown.
  Way way_ = Way::forwards;
};

}  // namespace

void apply_change(ResidentRows& rows, std::string_view row, const RowChange& change) {
  const auto found = rows.find(row);
  if (found == rows.end()) {
    if (change) rows.emplace(row, *change);
  } else if (change) {
    found->second = *change;
  } else {
    rows.erase(found);
  }
}

// A descent of the tree misses the processor's cache at nearly every step, so rows are found by the hashes of their
// names. Of two rows with one hash, the second is only in the tree.
struct RowTable::Index : boost::unordered_flat_map<std::uint64_t, Rows::value_type*> {};

RowTable::RowTable() : index_(std::make_unique<Index>()) {}
RowTable::~RowTable() = default;

const RowChange* RowTable::find(std::string_view row) const {
  if (rows_.empty()) return nullptr;
  const auto indexed = index_->find(hash_of_row(row));
  if (indexed == index_->end()) return nullptr;
  if (indexed->second->first == row) return &indexed->second->second;
  const auto found = rows_.find(row);
  return found == rows_.end() ? nullptr : &found->second;
}

void RowTable::set(std::string_view row, RowChange change) {
  Rows::value_type*& indexed = (*index_)[hash_of_row(row)];
  Rows::value_type* entry = indexed;
  if (entry == nullptr || entry->first != row) {
    const auto [place, added] = rows_.try_emplace(std::string(row));
    entry = &*place;
    if (indexed == nullptr) indexed = entry;
    if (added) bytes_ += row.size() + kRowOverhead;
  }
  // The old value has usually just been read, so its memory is in the processor's cache, where fresh memory is not.
  const std::size_t room = bytes_in(entry->second);
  if (change && entry->second && change->size() <= room && change->size() >= room / 2) {
    entry->second->assign(*change);
    return;
  }
  bytes_ += bytes_in(change) - room;
  entry->second.reset();  // Assigning a short value would keep a long one's memory.
  entry->second = std::move(change);
}

void RowTable::take_all_from(RowTable& newer) {
  for (auto& [row, change] : newer.rows_) set(row, std::move(change));
  newer.rows_.clear();
  *newer.index_ = {};
  newer.bytes_ = 0;
}

std::unique_ptr<leveldb::Iterator> RowTable::over(std::unique_ptr<leveldb::Iterator> below) const {
  return std::make_unique<Overlay>(rows_, std::move(below));
}

}  // namespace kindred
