#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "node/runtime/files.h"

// Whole folders, through LevelDB's interface to the file system. Every call blocks.
namespace kindred {

Result<std::vector<std::string>> list_folder(leveldb::Env& files, const std::string& path);

// With all that it holds. What cannot be removed stays.
void remove_folder(leveldb::Env& files, const std::string& path);

}  // namespace kindred
