#pragma once

#include <set>
#include <string>
#include <vector>

#include "node/runtime/files.h"
#include "test/sim/world/disk.h"

namespace kindred::sim {

// A Disk as one process sees it.
class DiskEnv final : public Files {
 public:
  // Told of each call that could wait for the disk, such as ("reads", "data/shard-0.1/CURRENT").
  using Waiting = std::function<void(std::string_view action, const std::string& name)>;

  explicit DiskEnv(Disk& disk, Waiting waiting = {}) : Files(nullptr), disk_(disk), waiting_(std::move(waiting)) {}

  Result<std::unique_ptr<File>> open(const std::string& path) override;
  Status sync_folder(const std::string& path) override;

  leveldb::Status NewSequentialFile(const std::string& name, leveldb::SequentialFile** result) override;
  leveldb::Status NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** result) override;
  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** result) override;
  leveldb::Status NewAppendableFile(const std::string& name, leveldb::WritableFile** result) override;
  bool FileExists(const std::string& name) override;
  leveldb::Status GetChildren(const std::string& folder, std::vector<std::string>* result) override;
  leveldb::Status RemoveFile(const std::string& name) override;
  leveldb::Status CreateDir(const std::string& folder) override;
  leveldb::Status RemoveDir(const std::string& folder) override;
  leveldb::Status GetFileSize(const std::string& name, std::uint64_t* size) override;
  leveldb::Status RenameFile(const std::string& from, const std::string& to) override;
  leveldb::Status LockFile(const std::string& name, leveldb::FileLock** lock) override;
  leveldb::Status UnlockFile(leveldb::FileLock* lock) override;
  void Schedule(void (*function)(void*), void* argument) override;
  void StartThread(void (*function)(void*), void* argument) override;
  leveldb::Status GetTestDirectory(std::string* path) override;
  leveldb::Status NewLogger(const std::string& name, leveldb::Logger** result) override;
  std::uint64_t NowMicros() override;
  void SleepForMicroseconds(int micros) override;

 private:
  class Handle;
  class SequentialReader;
  class RandomReader;
  class Writer;

  void note_wait(std::string_view action, const std::string& name) const;

  // `path` itself and every name below it.
  [[nodiscard]] std::vector<std::string> names_within(const std::string& path) const;

  template <typename Reader, typename Interface>
  leveldb::Status open_to_read(const std::string& name, Interface** result);
  leveldb::Status open_to_write(const std::string& name, bool needs_folder_sync);

  Disk& disk_;
  Waiting waiting_;
  std::set<std::string> locked_;
};

}  // namespace kindred::sim
