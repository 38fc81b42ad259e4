#pragma once

#include <string>
#include <utility>

#include "base/result.h"

namespace kindred {

// Keeps other processes out of a data folder until it is destroyed, or this process ends.
class FolderLock {
 public:
  // Makes the folder, for its owner only, if it is missing. The error names the process that holds it.
  static Result<FolderLock> acquire(const std::string& folder);

  FolderLock(FolderLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~FolderLock();

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace kindred
