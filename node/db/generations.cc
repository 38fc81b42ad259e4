#include "node/db/generations.h"

#include <leveldb/env.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "node/db/folders.h"

namespace kindred {

Generations::Generations(leveldb::Env& files, std::string data_dir, std::string name)
    : files_(files), data_dir_(std::move(data_dir)), prefix_(std::move(name) + ".") {
  const Result<std::vector<std::string>> children = list_folder(files_, data_dir_);
  if (!children) return;
  for (const std::string& child : *children) {
    if (!child.starts_with(prefix_)) continue;
    std::uint32_t generation = 0;
    std::from_chars(child.data() + prefix_.size(), child.data() + child.size(), generation);
    current_ = std::max(current_, generation);
  }
}

void Generations::remove_previous() { remove_folder(files_, path_of(current_ - 1)); }

std::string Generations::path_of(std::uint32_t generation) const {
  return data_dir_ + "/" + prefix_ + std::to_string(generation);
}

}  // namespace kindred
