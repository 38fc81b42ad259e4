#include "node/monitor/hot_keys.h"

#include <algorithm>

namespace kindred {
namespace {

constexpr std::uint64_t kRequestsPerStride = 256;  // A window's stride grows by one with each this many.
constexpr std::uint64_t kLongestStride = 64;
constexpr std::uint64_t kSamplesToBeHot = 3;  // Any key may be sampled once or twice by chance.

}  // namespace

std::vector<HotKey> hottest_of(std::vector<HotKey> entries, std::size_t count) {
  std::ranges::sort(entries, {}, &HotKey::key);
  std::vector<HotKey> totals;
  for (const HotKey& entry : entries) {
    if (totals.empty() || totals.back().key != entry.key) totals.push_back({entry.key});
    totals.back().reads += entry.reads;
    totals.back().writes += entry.writes;
  }
  std::ranges::stable_sort(totals, std::greater(), [](const HotKey& hot) { return hot.reads + hot.writes; });
  totals.resize(std::min(count, totals.size()));
  return totals;
}

// Slots keep their strings, so that a new key is copied into memory that is there already.
HotKeys::Window& HotKeys::current_window() {
  const std::int64_t number = window_number();
  Window& window = windows_[static_cast<std::uint64_t>(number) % kWindows];
  if (window.number == number) return window;
  window.number = number;
  window.requests = 0;
  for (Slot& slot : window.slots) slot.hash = slot.weight = slot.samples = 0;
  return window;
}

void HotKeys::sample(const ObjectKey& key, Use use) {
  Window& window = current_window();
  const std::uint64_t hash = hash_of(key);
  auto* slot = std::ranges::find(window.slots, hash, &Slot::hash);
  if (slot == window.slots.end()) {
    slot = std::ranges::min_element(window.slots, {}, &Slot::weight);
    slot->hash = hash;
    slot->counted.key = key;
    slot->samples = slot->counted.reads = slot->counted.writes = 0;
  }
  ++slot->samples;
  slot->weight += stride_;
  (use == Use::read ? slot->counted.reads : slot->counted.writes) += stride_;
  window.requests += stride_;

  // The gap is random, so that a client which goes round the same keys cannot fall into step with it.
  stride_ = std::min(1 + window.requests / kRequestsPerStride, kLongestStride);
  until_sample_ = 1 + loop_.random() % (2 * stride_ - 1);
}

std::vector<HotKey> HotKeys::hottest(std::size_t count) const {
  std::vector<HotKey> entries;
  for (const Window& window : windows_) {
    if (window.number <= window_number() - kWindows) continue;
    for (const Slot& slot : window.slots) {
      if (slot.samples >= kSamplesToBeHot) entries.push_back(slot.counted);
    }
  }
  return hottest_of(std::move(entries), count);
}

}  // namespace kindred
