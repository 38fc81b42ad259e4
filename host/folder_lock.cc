#include "host/folder_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace kindred {

Result<FolderLock> FolderLock::acquire(const std::string& folder) {
  const auto unusable = [&folder](std::error_code cause) {
    return Error{ErrorCode::io,
                 fmt::format("cannot use data folder {}: {}; choose another with --data-dir", folder, cause.message())};
  };
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return unusable(error);
  // One that all share, as they do /tmp, or that is somebody else's, stays as it is.
  if (struct stat facts{}; ::stat(folder.c_str(), &facts) == 0 && (facts.st_mode & S_ISVTX) == 0) {
    ::chmod(folder.c_str(), facts.st_mode & S_IRWXU);
  }

  FolderLock lock(::open((folder + "/process.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock.descriptor_ < 0) return unusable({errno, std::generic_category()});

  struct flock whole_file {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  if (::fcntl(lock.descriptor_, F_SETLK, &whole_file) == 0) return lock;
  if (errno != EAGAIN && errno != EACCES) return unusable({errno, std::generic_category()});
  ::fcntl(lock.descriptor_, F_GETLK, &whole_file);
  return Error{ErrorCode::conflict, fmt::format("data folder {} is in use by process {}", folder, whole_file.l_pid)};
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

}  // namespace kindred
