#include "node/db/overlay.h"

#include <leveldb/iterator.h>

#include <algorithm>

namespace kindred {
namespace {

leveldb::Slice slice_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

class Overlay final : public leveldb::Iterator {
 public:
  Overlay(const RowTable& table, std::shared_ptr<const RowTable::Order> top, std::unique_ptr<leveldb::Iterator> below)
      : table_(table), top_(std::move(top)), below_(std::move(below)), next_(top_->end()) {}

  [[nodiscard]] bool Valid() const override { return valid_; }
  [[nodiscard]] leveldb::Slice key() const override { return key_; }
  [[nodiscard]] leveldb::Slice value() const override { return shown_ ? slice_of(*shown_) : below_->value(); }
  [[nodiscard]] leveldb::Status status() const override { return below_->status(); }

  void SeekToFirst() override { Seek({}); }

  void Seek(const leveldb::Slice& row) override {
    next_ = first_from({row.data(), row.size()});
    below_->Seek(row);
    settle(Way::forwards);
  }

  void SeekToLast() override {
    next_ = top_->end();
    below_->SeekToLast();
    settle(Way::backwards);
  }

  void Next() override {
    if (way_ == Way::backwards) Seek(key().ToString());
    if (!shown_) below_->Next();
    settle(Way::forwards);
  }

  void Prev() override {
    if (way_ == Way::forwards) {
      const std::string row = key().ToString();
      next_ = first_from(row);
      below_->Seek(row);
      below_->Valid() ? below_->Prev() : below_->SeekToLast();
    } else if (!shown_) {
      below_->Prev();
    }
    settle(Way::backwards);
  }

 private:
  enum class Way { forwards, backwards };

  [[nodiscard]] RowTable::Order::const_iterator first_from(std::string_view row) const {
    return std::partition_point(top_->begin(), top_->end(), [&](std::uint32_t n) { return table_.at(n).name < row; });
  }

  // Takes changes for as long as they come before the row below, or replace it, until one has a value to show.
  void settle(Way way) {
    way_ = way;
    const bool forwards = way == Way::forwards;
    for (shown_.reset(); !shown_ && next_ != (forwards ? top_->end() : top_->begin());) {
      const RowTable::Row change = table_.at(forwards ? *next_ : *std::prev(next_));
      if (below_->Valid()) {
        const int order = slice_of(change.name).compare(below_->key());
        if (forwards ? order > 0 : order < 0) break;
        if (order == 0) forwards ? below_->Next() : below_->Prev();
      }
      forwards ? ++next_ : --next_;
      shown_ = change.value;
      key_ = slice_of(change.name);
    }
    valid_ = shown_ || below_->Valid();
    if (valid_ && !shown_) key_ = below_->key();
  }

  const RowTable& table_;
  std::shared_ptr<const RowTable::Order> top_;
  std::unique_ptr<leveldb::Iterator> below_;
  RowTable::Order::const_iterator next_;  // The first change not yet taken; going backwards, one past it.
  Way way_ = Way::forwards;

  // Kept here so that a stack of overlays is not descended for each question.
  bool valid_ = false;
  leveldb::Slice key_;
  RowView shown_;  // Empty while the row below is shown.
};

}  // namespace

std::unique_ptr<leveldb::Iterator> overlay(const RowTable& table, std::shared_ptr<const RowTable::Order> rows,
                                           std::unique_ptr<leveldb::Iterator> below) {
  return std::make_unique<Overlay>(table, std::move(rows), std::move(below));
}

}  // namespace kindred
