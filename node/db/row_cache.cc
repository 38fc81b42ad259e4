#include "node/db/row_cache.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace kindred {
namespace {

constexpr std::size_t kLargestCachedRow = 2048;
constexpr std::uint64_t kSlotsInGroup = 8;
constexpr std::uint64_t kRingBytesForSlot = 96;
constexpr std::uint64_t kAlignment = 8;
constexpr int kTagBits = 16;
constexpr std::uint16_t kAbsent = UINT16_MAX;

std::uint64_t position_in(std::uint64_t slot) { return (slot >> kTagBits) * kAlignment; }
std::uint16_t tag_of(std::uint64_t hash) { return static_cast<std::uint16_t>(hash >> (64 - kTagBits)); }

}  // namespace

// The name and the value follow it.
struct RowCache::Head {
  std::uint16_t room;
  std::uint16_t name_size;
  std::uint16_t value_size;

  static Head at(const char* bytes) {
    Head head{};
    std::memcpy(&head, bytes, sizeof head);
    return head;
  }
};

// Positions start a whole ring from zero, so a slot of zero is a row that has been overwritten.
// NOLINTBEGIN(cppcoreguidelines-no-malloc): calloc() leaves pages untouched until they are used.
RowCache::RowCache(std::uint64_t memory_bytes)
    : ring_bytes_(std::max<std::uint64_t>(memory_bytes / 13 * 12, 2 * kLargestCachedRow) / kAlignment * kAlignment),
      slot_groups_(ring_bytes_ / kRingBytesForSlot / kSlotsInGroup),
      ring_(static_cast<char*>(std::malloc(ring_bytes_))),
      slots_(static_cast<std::uint64_t*>(std::calloc(slot_groups_ * kSlotsInGroup, sizeof(std::uint64_t)))),
      end_(2 * ring_bytes_) {
  if (!ring_ || !slots_) throw std::bad_alloc();
}
// NOLINTEND(cppcoreguidelines-no-malloc)

std::uint64_t* RowCache::slots_for(std::uint64_t hash) const {
  return slots_.get() + hash % slot_groups_ * kSlotsInGroup;
}

char* RowCache::bytes_at(std::uint64_t slot) const { return ring_.get() + position_in(slot) % ring_bytes_; }

std::uint64_t* RowCache::find_slot(std::string_view row, std::uint64_t hash) const {
  std::uint64_t* const slots = slots_for(hash);
  for (std::uint64_t* slot = slots; slot != slots + kSlotsInGroup; ++slot) {
    if (static_cast<std::uint16_t>(*slot) != tag_of(hash) || position_in(*slot) + ring_bytes_ < end_) continue;
    const char* bytes = bytes_at(*slot);
    if (std::string_view(bytes + sizeof(Head), Head::at(bytes).name_size) == row) return slot;
  }
  return nullptr;
}

std::optional<RowView> RowCache::find(std::string_view row) const {
  const std::uint64_t* slot = find_slot(row, XXH3_64bits(row.data(), row.size()));
  if (slot == nullptr) return std::nullopt;
  const char* bytes = bytes_at(*slot);
  const Head head = Head::at(bytes);
  return head.value_size == kAbsent ? RowView() : RowView({bytes + sizeof head + head.name_size, head.value_size});
}

void RowCache::set(std::string_view row, RowView value) {
  const std::uint64_t hash = XXH3_64bits(row.data(), row.size());
  const std::size_t size = sizeof(Head) + row.size() + (value ? value->size() : 0);
  std::uint64_t* slot = find_slot(row, hash);
  if (size > kLargestCachedRow) {
    if (slot != nullptr) *slot = 0;
    return;
  }
  std::uint64_t room = slot != nullptr ? Head::at(bytes_at(*slot)).room : 0;
  if (room < size) {
    room = (size / kAlignment + 1) * kAlignment;
    if (end_ % ring_bytes_ + room > ring_bytes_) end_ += ring_bytes_ - end_ % ring_bytes_;
    if (slot == nullptr) slot = std::min_element(slots_for(hash), slots_for(hash) + kSlotsInGroup);
    *slot = end_ / kAlignment << kTagBits | tag_of(hash);
    end_ += room;
  }
  const Head head{static_cast<std::uint16_t>(room), static_cast<std::uint16_t>(row.size()),
                  value ? static_cast<std::uint16_t>(value->size()) : kAbsent};
  char* const bytes = bytes_at(*slot);
  std::memcpy(bytes, &head, sizeof head);
  std::ranges::copy(value.value_or(""), std::ranges::copy(row, bytes + sizeof head).out);
}

}  // namespace kindred
