#include "node/db/row_table.h"

#include <leveldb/iterator.h>
#include <xxhash.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <numeric>

#include "node/db/overlay.h"

namespace kindred {
namespace {

// What a row costs in the index, the list and the runs, beside its bytes.
constexpr std::size_t kRowOverhead = 48;
constexpr std::size_t kLargestBlock = std::size_t{256} * 1024;

// Merging longer runs would hold up the scan that has to do it.
constexpr std::size_t kLongestMergedRun = 65'536;

// The name and the value follow it.
struct PackedRow {
  static constexpr std::uint32_t kErased = UINT32_MAX;

  std::uint32_t name_size;
  std::uint32_t value_size;
  std::uint32_t room;  // For the value.

  static PackedRow at(const char* bytes) {
    PackedRow head{};
    std::memcpy(&head, bytes, sizeof head);
    return head;
  }
};

}  // namespace

void apply_change(ResidentRows& rows, std::string_view row, RowView change) {
  const auto found = rows.find(row);
  if (found == rows.end()) {
    if (change) rows.emplace(row, *change);
  } else if (change) {
    found->second = *change;
  } else {
    rows.erase(found);
  }
}

// From the hash of a row's name to its number. Of two rows with one hash, the second takes the next hash that is free.
struct RowTable::Index : boost::unordered_flat_map<std::uint64_t, std::uint32_t> {};

RowTable::RowTable(std::size_t expected_rows) : index_(std::make_unique<Index>()) {
  index_->reserve(expected_rows);
  rows_.reserve(expected_rows);
}

RowTable::~RowTable() = default;

RowTable::Row RowTable::at(std::size_t number) const {
  const PackedRow head = PackedRow::at(rows_[number]);
  const char* name = rows_[number] + sizeof head;
  return {{name, head.name_size},
          head.value_size == PackedRow::kErased ? RowView() : RowView({name + head.name_size, head.value_size})};
}

// The seed is an address, so that nobody can choose names with one hash.
std::pair<std::uint64_t, std::optional<std::uint32_t>> RowTable::look_up(std::string_view row) const {
  for (std::uint64_t hash = XXH3_64bits_withSeed(row.data(), row.size(), reinterpret_cast<std::uintptr_t>(this));;
       ++hash) {
    const auto indexed = index_->find(hash);
    if (indexed == index_->end()) return {hash, std::nullopt};
    if (at(indexed->second).name == row) return {hash, indexed->second};
  }
}

std::optional<RowView> RowTable::find(std::string_view row) const {
  const std::optional<std::uint32_t> number = rows_.empty() ? std::nullopt : look_up(row).second;
  return number ? std::optional<RowView>(at(*number).value) : std::nullopt;
}

char* RowTable::allocate(std::size_t bytes) {
  if (unused_.size() < bytes) {
    const std::size_t size = std::max(bytes, std::min(bytes_, kLargestBlock));
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    unused_ = {blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(size)).get(), size};
  }
  bytes_ += bytes;
  return std::exchange(unused_, unused_.subspan(bytes)).data();
}

void RowTable::set(std::string_view row, RowView value) {
  constexpr std::uint32_t kRoomToGrow = 4;
  const auto [hash, found] = look_up(row);
  const std::uint32_t number = found.value_or(static_cast<std::uint32_t>(rows_.size()));
  if (!found) {
    index_->emplace(hash, number);
    rows_.push_back(nullptr);
    bytes_ += kRowOverhead;
  }
  const auto size = static_cast<std::uint32_t>(value ? value->size() : 0);
  PackedRow head{static_cast<std::uint32_t>(row.size()), value ? size : PackedRow::kErased,
                 found ? PackedRow::at(rows_[number]).room : 0};
  if (!found || head.room < size) {
    head.room = size + kRoomToGrow;
    rows_[number] = allocate(sizeof head + row.size() + head.room);
    std::ranges::copy(row, rows_[number] + sizeof head);
  }
  std::memcpy(rows_[number], &head, sizeof head);
  if (value) std::ranges::copy(*value, rows_[number] + sizeof head + row.size());
}

RowTable::Order RowTable::merged(const Order& first, const Order& second) const {
  Order both(first.size() + second.size());
  std::merge(first.begin(), first.end(), second.begin(), second.end(), both.begin(),
             [this](std::uint32_t a, std::uint32_t b) { return at(a).name < at(b).name; });
  return both;
}

RowTable::Order RowTable::sorted(std::size_t first, std::size_t end) const {
  Order run(end - first);
  std::iota(run.begin(), run.end(), first);
  std::sort(run.begin(), run.end(), [this](std::uint32_t a, std::uint32_t b) { return at(a).name < at(b).name; });
  return run;
}

RowTable::Runs RowTable::runs() const {
  const std::lock_guard lock(sorting_);
  if (rows_in_runs_ == rows_.size()) return runs_;
  Order run = sorted(std::exchange(rows_in_runs_, rows_.size()), rows_.size());
  while (!runs_.empty() && runs_.back()->size() <= 2 * run.size() &&
         runs_.back()->size() + run.size() <= kLongestMergedRun) {
    run = merged(*runs_.back(), run);
    runs_.pop_back();
  }
  runs_.push_back(std::make_shared<Order>(std::move(run)));
  return runs_;
}

// Its runs are its own, since scans would be slow over so many, and must not wait for the lock while it rests.
RowTable::Order RowTable::order(const std::function<void()>& between_steps) const {
  constexpr std::size_t kRowsInStep = 4096;
  struct Next {
    std::string_view name;
    std::span<const std::uint32_t> rest;
    bool operator<(const Next& other) const { return name > other.name; }
  };
  std::vector<Order> short_runs;
  for (std::size_t first = 0; first < size(); first += kRowsInStep) {
    short_runs.push_back(sorted(first, std::min(first + kRowsInStep, size())));
    between_steps();
  }
  std::vector<Next> heap;
  for (const Order& run : short_runs) heap.push_back({at(run.front()).name, run});
  std::make_heap(heap.begin(), heap.end());
  Order all;
  all.reserve(rows_.size());
  while (!heap.empty()) {
    std::pop_heap(heap.begin(), heap.end());
    const std::span<const std::uint32_t> rest = heap.back().rest.subspan(1);
    all.push_back(heap.back().rest.front());
    heap.pop_back();
    if (all.size() % kRowsInStep == 0) between_steps();
    if (rest.empty()) continue;
    if (rest.size() > 1) __builtin_prefetch(rows_[rest[1]]);
    heap.push_back({at(rest.front()).name, rest});
    std::push_heap(heap.begin(), heap.end());
  }
  return all;
}

std::unique_ptr<leveldb::Iterator> RowTable::over(std::unique_ptr<leveldb::Iterator> below) const {
  for (std::shared_ptr<const Order>& run : runs()) below = overlay(*this, std::move(run), std::move(below));
  return below;
}

}  // namespace kindred
