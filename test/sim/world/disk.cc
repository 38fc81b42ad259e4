#include "test/sim/world/disk.h"

#include <algorithm>
#include <utility>

namespace kindred::sim {

Disk::Image Disk::image() const {
  Image image{.folders = folders_};
  for (const auto& [name, file] : files_) {
    DiskFile& copy = image.files[name] = *file;
    copy.bytes.resize(copy.bytes.size() - copy.unflushed);
    copy.settle();
  }
  return image;
}

void Disk::restore(const Image& image) {
  was_harmed_ = true;
  folders_ = image.folders;
  files_.clear();
  unsynced_names_.clear();
  for (const auto& [name, file] : image.files) (files_[name] = std::make_shared<DiskFile>(file))->settle();
}

std::uint64_t Disk::used_bytes() const {
  std::uint64_t used = 0;
  for (const auto& [name, file] : files_) used += file->allocated;
  return used;
}

std::vector<std::string> Disk::files_ending(std::string_view suffix) const {
  std::vector<std::string> names;
  for (const auto& [name, file] : files_) {
    if (name.ends_with(suffix) && !file->bytes.empty()) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Disk::files_holding(std::string_view text) const {
  std::vector<std::string> names;
  for (const auto& [name, file] : files_) {
    if (file->bytes.find(text) != std::string::npos) names.push_back(name);
  }
  return names;
}

void Disk::lose_unflushed() {
  for (auto& [name, file] : files_) resize(*file, file->bytes.size() - std::exchange(file->unflushed, 0));
}

void Disk::lose_unsynced() {
  Span& span = power_cuts_.emplace_back(Span{scheduler_.now(), scheduler_.now()});
  undo_some_name_changes();
  for (auto& [name, file] : files_) {
    if (name.ends_with(".wal") && !file->is_synced()) span.first = std::min(span.first, file->unsynced_since);
    file->damaged |= lying_ && !file->is_synced();
    file->cut_power(scheduler_.random());
  }
}

// Changes of different names are independent. One that holds makes all earlier changes of its names hold too.
void Disk::undo_some_name_changes() {
  std::set<std::string> held;
  for (; !unsynced_names_.empty(); unsynced_names_.pop_back()) {
    const auto& [from, to, file, replaced] = unsynced_names_.back();
    if (held.contains(from) || held.contains(to) || files_.contains(from) || scheduler_.random().percent(50)) {
      held.insert({from, to});
      held.erase("");
      continue;
    }
    files_.erase(to);
    if (replaced) files_[to] = replaced;
    if (!from.empty()) files_[from] = file;
  }
}

void Disk::change_name(const std::string& from, const std::string& to, FilePointer file) {
  files_.erase(from);
  const FilePointer replaced = to.empty() ? nullptr : std::exchange(files_[to], file);
  if (const FilePointer& gone = to.empty() ? file : replaced) give_back(gone->allocated);
  if (file->needs_folder_sync) unsynced_names_.push_back({from, to, std::move(file), replaced});
}

void Disk::sync_names_in(const std::string& folder) {
  std::erase_if(unsynced_names_, [&](const NameChange& change) {
    return folder_of(change.to.empty() ? change.from : change.to) == folder;
  });
}

std::size_t Disk::write(DiskFile& file, std::size_t offset, std::string_view data) {
  const std::size_t before = file.allocated;
  const std::uint64_t limit = before + free_bytes_;
  data = data.substr(0, limit - std::min<std::uint64_t>(limit, offset));
  if (file.is_synced()) file.unsynced_since = scheduler_.now();
  file.write(offset, data);
  free_bytes_ -= file.allocated - before;
  return data.size();
}

void Disk::resize(DiskFile& file, std::size_t size) {
  const std::size_t before = file.allocated;
  file.resize(size);
  give_back(before - file.allocated);
}

bool Disk::sync(DiskFile& file) {
  if (!admit_change()) {
    if (!halted_) file.fail_sync(scheduler_.random());
    return false;
  }
  if (!lying_) file.sync();
  return true;
}

void Disk::give_back(std::uint64_t bytes) {
  if (freed_ == Freed::comes_back) free_bytes_ = std::min(kCapacity, free_bytes_ + bytes);
}

void Disk::set_free_bytes(std::uint64_t bytes, Freed freed) {
  free_bytes_ = bytes;
  freed_ = freed;
}

std::size_t Disk::place_to_harm(DiskFile& file) {
  file.damaged = was_harmed_ = true;
  const std::size_t last = file.bytes.find_last_not_of('\0');
  return scheduler_.random().below(last == std::string::npos ? file.bytes.size() : last + 1);
}

Disk::Range Disk::flip_bit(const std::string& name) { return flip_bit_at(name, place_to_harm(*files_.at(name))); }

Disk::Range Disk::flip_bit_at(const std::string& name, std::size_t offset) {
  DiskFile& file = *files_.at(name);
  file.bytes.at(offset) ^= static_cast<char>(1 << scheduler_.random().below(8));
  file.damaged = was_harmed_ = true;
  return {offset, offset + 1};
}

std::size_t Disk::flip_bit_in(std::string_view text) {
  std::size_t places = 0;
  for (const auto& [name, file] : files_) {
    for (std::size_t at = 0; (at = file->bytes.find(text, at)) != std::string::npos; at += text.size(), ++places) {
      flip_bit_at(name, at + text.size() / 2);
    }
  }
  return places;
}

Disk::Range Disk::zero_sector(const std::string& name) {
  DiskFile& file = *files_.at(name);
  const std::size_t first = place_to_harm(file) / DiskFile::kPageBytes * DiskFile::kPageBytes;
  const std::size_t size = std::min(DiskFile::kPageBytes, file.bytes.size() - first);
  file.bytes.replace(first, size, size, '\0');
  return {first, first + size};
}

Disk::Range Disk::spoil_sector(const std::string& name) {
  const Range zeroed = zero_sector(name);
  files_.at(name)->spoil_page(zeroed.first / DiskFile::kPageBytes);
  return zeroed;
}

Disk::Range Disk::truncate(const std::string& name) {
  DiskFile& file = *files_.at(name);
  const Range cut{place_to_harm(file), file.bytes.size()};
  resize(file, cut.first);
  file.settle();
  return cut;
}

bool Disk::has_damage() const {
  return std::ranges::any_of(files_, [](const auto& entry) { return entry.second->damaged; });
}

void Disk::halt(std::size_t skip, Task halted) {
  fail_in_ = skip;
  on_halt_ = std::move(halted);
}

void Disk::mend() {
  halted_ = false;
  fail_in_.reset();
  on_halt_ = nullptr;
}

bool Disk::admit_change() {
  if (halted_) return false;
  if (!fail_in_ || (*fail_in_)-- > 0) {
    ++changes_made_;
    return true;
  }
  fail_in_.reset();
  if (on_halt_) {
    halted_ = true;
    std::exchange(on_halt_, nullptr)();
  }
  return false;
}

}  // namespace kindred::sim
