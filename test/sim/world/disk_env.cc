#include "test/sim/world/disk_env.h"

#include <algorithm>
#include <stdexcept>

#include "test/sim/world/background.h"

namespace kindred::sim {
namespace {

using leveldb::Slice;
using FilePointer = std::shared_ptr<Disk::File>;

leveldb::Status missing(const std::string& name) {
  return leveldb::Status::NotFound(name, "No such file or directory");
}
leveldb::Status failed(const std::string& name) { return leveldb::Status::IOError(name, "Input/output error"); }

Slice read_part(const Disk::File& file, std::uint64_t offset, std::size_t size, char* scratch) {
  return offset < file.bytes.size() ? Slice(scratch, file.bytes.copy(scratch, size, offset)) : Slice();
}

class SequentialReader final : public leveldb::SequentialFile {
 public:
  explicit SequentialReader(FilePointer file) : file_(std::move(file)) {}

  leveldb::Status Read(std::size_t size, Slice* result, char* scratch) override {
    *result = read_part(*file_, offset_, size, scratch);
    return Skip(result->size());
  }
  leveldb::Status Skip(std::uint64_t size) override {
    offset_ += size;
    return leveldb::Status::OK();
  }

 private:
  FilePointer file_;
  std::uint64_t offset_ = 0;
};

class RandomReader final : public leveldb::RandomAccessFile {
 public:
  explicit RandomReader(FilePointer file) : file_(std::move(file)) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t size, Slice* result, char* scratch) const override {
    *result = read_part(*file_, offset, size, scratch);
    return leveldb::Status::OK();
  }

 private:
  FilePointer file_;
};

struct NamedLock final : leveldb::FileLock {
  std::string name;
};

struct SilentLogger final : leveldb::Logger {
  void Logv(const char* /*format*/, std::va_list /*arguments*/) override {}
};

// `path` itself and every name below it.
std::vector<std::string> names_within(const std::string& path, const std::map<std::string, FilePointer>& files,
                                      const std::set<std::string>& folders) {
  std::vector<std::string> names(folders.begin(), folders.end());
  for (const auto& [name, file] : files) names.push_back(name);
  const std::string prefix = path + '/';
  std::erase_if(names, [&](const std::string& name) { return name != path && !name.starts_with(prefix); });
  return names;
}

}  // namespace

class DiskEnv::Writer final : public leveldb::WritableFile {
 public:
  Writer(Disk& disk, std::string name) : disk_(disk), name_(std::move(name)), file_(disk.files_.at(name_)) {}
  ~Writer() override { Close(); }

  leveldb::Status Append(const Slice& data) override {
    if (!disk_.admit_change()) return failed(name_);
    const std::size_t room = std::min<std::uint64_t>(data.size(), disk_.free_bytes_);
    file_->bytes.append(data.data(), room);
    disk_.free_bytes_ -= room;
    return room == data.size() ? leveldb::Status::OK() : leveldb::Status::IOError(name_, "No space left on device");
  }
  leveldb::Status Flush() override {
    if (disk_.halted_) return failed(name_);
    file_->flushed = file_->bytes.size();
    return leveldb::Status::OK();
  }
  leveldb::Status Sync() override {
    if (!Flush().ok() || !disk_.admit_change()) return failed(name_);
    if (!disk_.lying_) file_->synced = file_->flushed;
    return leveldb::Status::OK();
  }
  leveldb::Status Close() override { return Flush(); }

 private:
  Disk& disk_;
  std::string name_;
  FilePointer file_;
};

template <typename Reader, typename Interface>
leveldb::Status DiskEnv::open_to_read(const std::string& name, Interface** result) {
  const auto file = disk_.files_.find(name);
  *result = file == disk_.files_.end() ? nullptr : new Reader(file->second);
  return *result != nullptr ? leveldb::Status::OK() : missing(name);
}

leveldb::Status DiskEnv::NewSequentialFile(const std::string& name, leveldb::SequentialFile** result) {
  return open_to_read<SequentialReader>(name, result);
}

leveldb::Status DiskEnv::NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** result) {
  return open_to_read<RandomReader>(name, result);
}

leveldb::Status DiskEnv::NewWritableFile(const std::string& name, leveldb::WritableFile** result) {
  leveldb::Status status = NewAppendableFile(name, result);
  if (status.ok()) *disk_.files_.at(name) = {};
  return status;
}

leveldb::Status DiskEnv::NewAppendableFile(const std::string& name, leveldb::WritableFile** result) {
  *result = nullptr;
  if (!disk_.folders_.contains(name.substr(0, name.rfind('/')))) return missing(name);
  if (!disk_.admit_change()) return failed(name);
  disk_.files_.try_emplace(name, std::make_shared<Disk::File>());
  *result = new Writer(disk_, name);
  return leveldb::Status::OK();
}

bool DiskEnv::FileExists(const std::string& name) {
  return disk_.files_.contains(name) || disk_.folders_.contains(name);
}

leveldb::Status DiskEnv::GetChildren(const std::string& folder, std::vector<std::string>* result) {
  result->clear();
  if (!disk_.folders_.contains(folder)) return missing(folder);
  *result = {".", ".."};
  for (const std::string& name : names_within(folder, disk_.files_, disk_.folders_)) {
    if (name.rfind('/') == folder.size()) result->push_back(name.substr(folder.size() + 1));
  }
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::RemoveFile(const std::string& name) {
  if (!disk_.admit_change()) return failed(name);
  return disk_.files_.erase(name) != 0 ? leveldb::Status::OK() : missing(name);
}

leveldb::Status DiskEnv::CreateDir(const std::string& folder) {
  if (FileExists(folder)) return leveldb::Status::IOError(folder, "File exists");
  if (!disk_.admit_change()) return failed(folder);
  disk_.folders_.insert(folder);
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::RemoveDir(const std::string& folder) {
  if (!disk_.admit_change()) return failed(folder);
  if (names_within(folder, disk_.files_, disk_.folders_).size() > 1) {
    return leveldb::Status::IOError(folder, "Directory not empty");
  }
  return disk_.folders_.erase(folder) != 0 ? leveldb::Status::OK() : missing(folder);
}

leveldb::Status DiskEnv::GetFileSize(const std::string& name, std::uint64_t* size) {
  const auto file = disk_.files_.find(name);
  if (file == disk_.files_.end()) return missing(name);
  *size = file->second->bytes.size();
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::RenameFile(const std::string& from, const std::string& to) {
  if (!FileExists(from)) return missing(from);
  if (!disk_.admit_change()) return failed(from);
  if (names_within(to, disk_.files_, disk_.folders_).size() > 1)
    return leveldb::Status::IOError(to, "Directory not empty");
  for (const std::string& name : names_within(from, disk_.files_, disk_.folders_)) {
    const std::string moved = to + name.substr(from.size());
    if (disk_.folders_.erase(name) != 0) {
      disk_.folders_.insert(moved);
    } else {
      disk_.files_[moved] = disk_.files_.extract(name).mapped();
    }
  }
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::LockFile(const std::string& name, leveldb::FileLock** lock) {
  *lock = nullptr;
  if (!locked_.insert(name).second) return leveldb::Status::IOError("lock " + name, "already held by process");
  disk_.files_.try_emplace(name, std::make_shared<Disk::File>());
  auto* taken = new NamedLock;
  taken->name = name;
  *lock = taken;
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::UnlockFile(leveldb::FileLock* lock) {
  locked_.erase(static_cast<NamedLock*>(lock)->name);
  delete lock;
  return leveldb::Status::OK();
}

void DiskEnv::Schedule(void (*function)(void*), void* argument) {
  schedule_background(disk_.scheduler_, [=] { function(argument); });
}

void DiskEnv::StartThread(void (* /*function*/)(void*), void* /*argument*/) {
  throw std::logic_error("a simulated node cannot start a thread");
}

leveldb::Status DiskEnv::GetTestDirectory(std::string* /*path*/) {
  return leveldb::Status::NotSupported("no test folder");
}

leveldb::Status DiskEnv::NewLogger(const std::string& /*name*/, leveldb::Logger** result) {
  *result = new SilentLogger;
  return leveldb::Status::OK();
}

std::uint64_t DiskEnv::NowMicros() { return disk_.scheduler_.now().count(); }

// LevelDB sleeps only to let a compaction catch up.
void DiskEnv::SleepForMicroseconds(int /*micros*/) { run_background(); }

}  // namespace kindred::sim
