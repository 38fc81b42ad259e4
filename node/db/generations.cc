#include "node/db/generations.h"

#include <leveldb/env.h>

#include <algorithm>
#include <charconv>
#include <vector>

namespace kindred {
namespace {

std::vector<std::string> children(leveldb::Env& files, const std::string& folder) {
  std::vector<std::string> names;
  files.GetChildren(folder, &names);  // A folder that does not exist has none.
  return names;
}

}  // namespace

Generations::Generations(leveldb::Env& files, std::string data_dir, std::string name)
    : files_(files), data_dir_(std::move(data_dir)), prefix_(std::move(name) + ".") {
  for (const std::string& child : children(files_, data_dir_)) {
    if (!child.starts_with(prefix_)) continue;
    std::uint32_t generation = 0;
    std::from_chars(child.data() + prefix_.size(), child.data() + child.size(), generation);
    current_ = std::max(current_, generation);
  }
}

void Generations::set_aside() {
  const std::string outdated = path_of(current_ - 1) + "/";
  for (const std::string& child : children(files_, path_of(current_ - 1))) files_.RemoveFile(outdated + child);
  files_.RemoveDir(path_of(current_ - 1));
  ++current_;
}

std::string Generations::path_of(std::uint32_t generation) const {
  return data_dir_ + "/" + prefix_ + std::to_string(generation);
}

}  // namespace kindred
