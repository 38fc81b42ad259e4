#include "test/sim/world/disk.h"

#include <algorithm>
#include <utility>

namespace kindred::sim {
namespace {

void cut(Disk::File& file, std::size_t size) {
  file.bytes.resize(std::min(size, file.bytes.size()));
  file.flushed = std::min(file.flushed, size);
  file.synced = std::min(file.synced, size);
}

}  // namespace

Disk::Image Disk::image() const {
  Image image{.folders = folders_};
  for (const auto& [name, file] : files_) cut(image.files[name] = *file, file->flushed);
  return image;
}

void Disk::restore(const Image& image) {
  folders_ = image.folders;
  files_.clear();
  for (const auto& [name, file] : image.files) {
    files_[name] = std::make_shared<File>(file);
    files_[name]->synced = file.flushed;
  }
}

std::uint64_t Disk::used_bytes() const {
  std::uint64_t used = 0;
  for (const auto& [name, file] : files_) used += file->bytes.size();
  return used;
}

std::vector<std::string> Disk::files_ending(std::string_view suffix) const {
  std::vector<std::string> names;
  for (const auto& [name, file] : files_) {
    if (name.ends_with(suffix) && !file->bytes.empty()) names.push_back(name);
  }
  return names;
}

void Disk::lose_unflushed() {
  for (auto& [name, file] : files_) cut(*file, file->flushed);
}

void Disk::lose_unsynced() {
  Random& random = scheduler_.random();
  for (auto& [name, file] : files_) {
    cut(*file, random.percent(60) ? file->synced : random.between(file->synced, file->flushed));
    file->synced = file->flushed;
  }
}

void Disk::flip_bit(const std::string& name) {
  File& file = *files_.at(name);
  const std::uint64_t bit = scheduler_.random().below(file.bytes.size() * 8);
  file.bytes[bit / 8] ^= static_cast<char>(1 << (bit % 8));
  file.damaged = true;
}

void Disk::truncate(const std::string& name) {
  File& file = *files_.at(name);
  cut(file, scheduler_.random().below(file.bytes.size()));
  file.damaged = true;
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
  if (!fail_in_ || (*fail_in_)-- > 0) return true;
  fail_in_.reset();
  if (on_halt_) {
    halted_ = true;
    std::exchange(on_halt_, nullptr)();
  }
  return false;
}

}  // namespace kindred::sim
