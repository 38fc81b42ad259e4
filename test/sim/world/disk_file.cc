#include "test/sim/world/disk_file.h"

#include <algorithm>
#include <array>

namespace kindred::sim {
namespace {

enum PageFate : unsigned { stays_old, becomes_new, is_torn, is_zeroed, is_garbled, kPageFates };

}  // namespace

void DiskFile::note_change(std::size_t first, std::size_t end) {
  for (std::size_t page = first / kPageBytes; first < end && page * kPageBytes < end; ++page) {
    const std::size_t start = page * kPageBytes;
    const auto [entry, is_new] = unsynced_.try_emplace(page);
    if (is_new && start < synced_size_) entry->second.on_disk.assign(bytes, start, kPageBytes);
    entry->second.given_up = false;
    bad_pages_.erase(page);
  }
}

void DiskFile::write(std::size_t offset, std::string_view data) {
  if (data.empty()) return;
  if (offset > bytes.size()) resize(offset);
  note_change(offset, offset + data.size());
  bytes.replace(offset, data.size(), data);
  allocated = std::max(allocated, offset + data.size());
}

void DiskFile::resize(std::size_t size) {
  note_change(size, bytes.size());
  bytes.resize(size);
  allocated = std::min(allocated, size);
}

void DiskFile::sync() {
  std::erase_if(unsynced_, [](const auto& entry) { return !entry.second.given_up; });
  synced_size_ = bytes.size();
}

void DiskFile::fail_sync(Random& random) {
  const unsigned percent = random.pick(std::array{0U, 50U, 100U});
  for (auto& [number, page] : unsynced_) page.given_up |= number * kPageBytes < bytes.size() && random.percent(percent);
}

void DiskFile::cut_power(Random& random) {
  if (is_synced()) return;
  const std::size_t written_size = bytes.size();
  const auto [least, most] = std::minmax(synced_size_, written_size);
  bytes.resize(random.pick(std::array{synced_size_, written_size, std::size_t{random.between(least, most)}}));
  // Pages that all share one fate are likelier than independent choices would make them.
  const bool one_fate = random.percent(40);
  unsigned fate = random.below(kPageFates);
  for (const auto& [number, page] : unsynced_) {
    if (!one_fate) fate = random.percent(40) ? std::uint64_t{becomes_new} : random.below(kPageFates);
    leave_page(number * kPageBytes, page, written_size, page.given_up ? stays_old : fate, random);
  }
  settle();
}

void DiskFile::leave_page(std::size_t start, const Page& page, std::size_t written_size, unsigned fate,
                          Random& random) {
  const std::size_t end = std::min(start + kPageBytes, bytes.size());
  const std::size_t new_bytes = fate == becomes_new ? kPageBytes : fate == is_torn ? random.below(kPageBytes) : 0;
  for (std::size_t at = std::max(start, std::min(start + new_bytes, written_size)); at < end; ++at) {
    const bool was_synced = at - start < page.on_disk.size();
    const char old = was_synced ? page.on_disk[at - start] : '\0';
    const bool changed = at < written_size && (!was_synced || old != bytes[at]);
    if (changed && fate == is_garbled) {
      bytes[at] = static_cast<char>(random.next());
    } else {
      bytes[at] = changed && fate == is_zeroed ? '\0' : old;
    }
  }
}

void DiskFile::settle() {
  unsynced_.clear();
  unflushed = 0;
  synced_size_ = bytes.size();
  allocated = std::min(allocated, bytes.size());
  bad_pages_.erase(bad_pages_.lower_bound((bytes.size() + kPageBytes - 1) / kPageBytes), bad_pages_.end());
}

bool DiskFile::is_readable(std::size_t offset, std::size_t size) const {
  const auto bad = bad_pages_.lower_bound(offset / kPageBytes);
  return size == 0 || bad == bad_pages_.end() || *bad * kPageBytes >= offset + size;
}

}  // namespace kindred::sim
