#include "test/sim/world/disk_env.h"

#include <algorithm>
#include <stdexcept>

#include "test/sim/world/background.h"

namespace kindred::sim {
namespace {

using leveldb::Slice;

leveldb::Status missing(const std::string& name) {
  return leveldb::Status::NotFound(name, "No such file or directory");
}
leveldb::Status failed(const std::string& name) { return leveldb::Status::IOError(name, "Input/output error"); }
Error io_error(const std::string& name) { return {ErrorCode::io, name + ": Input/output error"}; }

template <typename T>
leveldb::Status as_leveldb(const Result<T>& result) {
  return result ? leveldb::Status::OK() : leveldb::Status::IOError(result.error().message);
}

struct NamedLock final : leveldb::FileLock {
  std::string name;
};

struct SilentLogger final : leveldb::Logger {
  void Logv(const char* /*format*/, std::va_list /*arguments*/) override {}
};

}  // namespace

// An open file. LevelDB's three kinds are built on it.
class DiskEnv::Handle final : public File {
 public:
  Handle(DiskEnv& env, std::string name)
      : env_(env), disk_(env.disk_), name_(std::move(name)), file_(disk_.files_.at(name_)) {}

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) const override {
    const std::string& bytes = file_->bytes;
    const std::size_t size = offset < bytes.size() ? std::min<std::size_t>(into.size(), bytes.size() - offset) : 0;
    const bool readable = file_->is_readable(offset, size);
    if (!CachedReadsOnly::applies()) {
      env_.note_wait("reads", name_);
    } else if (!readable || disk_.scheduler_.random().percent(disk_.miss_percent_)) {
      return Error{ErrorCode::cold, name_ + " is not in memory"};
    }
    if (!readable) return io_error(name_);
    return size == 0 ? size : bytes.copy(into.data(), size, offset);
  }

  leveldb::Status read(std::uint64_t offset, std::span<char> into, Slice* result) const {
    const Result<std::size_t> size = read(offset, into);
    *result = Slice(into.data(), size ? *size : 0);
    return as_leveldb(size);
  }

  // One that fails, or that the process dies in, may have written its first pages.
  Status write(std::uint64_t offset, std::string_view bytes) override {
    if (disk_.halted_) return io_error(name_);
    if (!disk_.admit_change()) {
      const std::uint64_t end = offset + disk_.scheduler_.random().below(bytes.size() + 1);
      disk_.write(*file_, offset, bytes.substr(0, std::max(offset, end - end % DiskFile::kPageBytes) - offset));
      return io_error(name_);
    }
    if (disk_.write(*file_, offset, bytes) == bytes.size()) return Ok{};
    return Error{ErrorCode::disk_full, name_ + ": No space left on device"};
  }

  Status sync() override {
    env_.note_wait("fsyncs", name_);
    return disk_.sync(*file_) ? Status(Ok{}) : io_error(name_);
  }

  Status resize(std::uint64_t size) override {
    if (!disk_.admit_change()) return io_error(name_);
    disk_.resize(*file_, size);
    return Ok{};
  }

  Status append_to_buffer(std::string_view bytes) {
    const std::size_t size = file_->bytes.size();
    Status status = write(size, bytes);
    file_->unflushed += file_->bytes.size() - size;
    return status;
  }

  Status flush() {
    if (disk_.halted_) return io_error(name_);
    file_->unflushed = 0;
    return Ok{};
  }

 private:
  DiskEnv& env_;
  Disk& disk_;
  std::string name_;
  Disk::FilePointer file_;
};

class DiskEnv::SequentialReader final : public leveldb::SequentialFile {
 public:
  SequentialReader(DiskEnv& env, const std::string& name) : file_(env, name) {}

  leveldb::Status Read(std::size_t size, Slice* result, char* scratch) override {
    leveldb::Status status = file_.read(offset_, {scratch, size}, result);
    offset_ += result->size();
    return status;
  }
  leveldb::Status Skip(std::uint64_t size) override {
    offset_ += size;
    return leveldb::Status::OK();
  }

 private:
  Handle file_;
  std::uint64_t offset_ = 0;
};

class DiskEnv::RandomReader final : public leveldb::RandomAccessFile {
 public:
  RandomReader(DiskEnv& env, const std::string& name) : file_(env, name) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t size, Slice* result, char* scratch) const override {
    return file_.read(offset, {scratch, size}, result);
  }

 private:
  Handle file_;
};

class DiskEnv::Writer final : public leveldb::WritableFile {
 public:
  Writer(DiskEnv& env, const std::string& name) : file_(env, name) {}
  ~Writer() override { Close(); }

  leveldb::Status Append(const Slice& data) override {
    return as_leveldb(file_.append_to_buffer({data.data(), data.size()}));
  }
  leveldb::Status Flush() override { return as_leveldb(file_.flush()); }
  leveldb::Status Sync() override {
    const Status flushed = file_.flush();
    return as_leveldb(flushed ? file_.sync() : flushed);
  }
  leveldb::Status Close() override { return Flush(); }

 private:
  Handle file_;
};

void DiskEnv::note_wait(std::string_view action, const std::string& name) const {
  if (waiting_) waiting_(action, name);
}

std::vector<std::string> DiskEnv::names_within(const std::string& path) const {
  const auto is_within = [&](const std::string& name) {
    return name.starts_with(path) && (name.size() == path.size() || name[path.size()] == '/');
  };
  std::vector<std::string> names;
  std::ranges::copy_if(disk_.folders_, std::back_inserter(names), is_within);
  for (const auto& [name, file] : disk_.files_) {
    if (is_within(name)) names.push_back(name);
  }
  return names;
}

template <typename Reader, typename Interface>
leveldb::Status DiskEnv::open_to_read(const std::string& name, Interface** result) {
  note_wait("opens", name);
  *result = disk_.files_.contains(name) ? new Reader(*this, name) : nullptr;
  return *result != nullptr ? leveldb::Status::OK() : missing(name);
}

leveldb::Status DiskEnv::open_to_write(const std::string& name, bool needs_folder_sync) {
  note_wait("opens", name);
  if (!disk_.files_.contains(name)) {
    if (!disk_.folders_.contains(folder_of(name))) return missing(name);
    if (!disk_.admit_change()) return failed(name);
    const auto file = std::make_shared<DiskFile>();
    file->needs_folder_sync = needs_folder_sync;
    disk_.change_name("", name, file);
  }
  disk_.files_.at(name)->needs_folder_sync |= needs_folder_sync;
  return leveldb::Status::OK();
}

Result<std::unique_ptr<File>> DiskEnv::open(const std::string& path) {
  if (const leveldb::Status status = open_to_write(path, true); !status.ok()) {
    return Error{ErrorCode::io, status.ToString()};
  }
  return std::unique_ptr<File>(std::make_unique<Handle>(*this, path));
}

Status DiskEnv::sync_folder(const std::string& path) {
  note_wait("fsyncs", path);
  if (!disk_.folders_.contains(path) || !disk_.admit_change()) return io_error(path);
  if (!disk_.lying_) disk_.sync_names_in(path);
  return Ok{};
}

leveldb::Status DiskEnv::NewSequentialFile(const std::string& name, leveldb::SequentialFile** result) {
  return open_to_read<SequentialReader>(name, result);
}

leveldb::Status DiskEnv::NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** result) {
  if (!CachedReadsOnly::applies()) return open_to_read<RandomReader>(name, result);
  *result = nullptr;
  return leveldb::Status::IOError(name, "not in memory");
}

leveldb::Status DiskEnv::NewWritableFile(const std::string& name, leveldb::WritableFile** result) {
  *result = nullptr;
  if (disk_.files_.contains(name) && !Handle(*this, name).resize(0)) return failed(name);
  return NewAppendableFile(name, result);
}

leveldb::Status DiskEnv::NewAppendableFile(const std::string& name, leveldb::WritableFile** result) {
  leveldb::Status status = open_to_write(name, false);
  *result = status.ok() ? new Writer(*this, name) : nullptr;
  return status;
}

bool DiskEnv::FileExists(const std::string& name) {
  return disk_.files_.contains(name) || disk_.folders_.contains(name);
}

leveldb::Status DiskEnv::GetChildren(const std::string& folder, std::vector<std::string>* result) {
  result->clear();
  if (!disk_.folders_.contains(folder)) return missing(folder);
  *result = {".", ".."};
  for (const std::string& name : names_within(folder)) {
    if (name.rfind('/') == folder.size()) result->push_back(name.substr(folder.size() + 1));
  }
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::RemoveFile(const std::string& name) {
  if (!disk_.admit_change()) return failed(name);
  if (!disk_.files_.contains(name)) return missing(name);
  disk_.change_name(name, "", disk_.files_.at(name));
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::CreateDir(const std::string& folder) {
  if (FileExists(folder)) return leveldb::Status::IOError(folder, "File exists");
  if (!disk_.admit_change()) return failed(folder);
  disk_.folders_.insert(folder);
  return leveldb::Status::OK();
}

leveldb::Status DiskEnv::RemoveDir(const std::string& folder) {
  if (!disk_.admit_change()) return failed(folder);
  if (names_within(folder).size() > 1) {
    return leveldb::Status::IOError(folder, "Directory not empty");
  }
  disk_.sync_names_in(folder);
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
  if (disk_.files_.contains(from)) {
    disk_.change_name(from, to, disk_.files_.at(from));
    return leveldb::Status::OK();
  }
  if (names_within(to).size() > 1) return leveldb::Status::IOError(to, "Directory not empty");
  for (const std::string& name : names_within(from)) {
    const std::string moved = to + name.substr(from.size());
    if (disk_.folders_.erase(name) != 0) {
      disk_.sync_names_in(name);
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
  disk_.files_.try_emplace(name, std::make_shared<DiskFile>());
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
