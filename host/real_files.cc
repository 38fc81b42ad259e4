#include "host/real_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <system_error>
#include <thread>

#include "base/size.h"
#include "base/thread_pool.h"

namespace kindred {
namespace {

constexpr std::uint64_t kGentlePiece = 256 * kKiB;

thread_local bool writes_are_gentle = false;

Error file_error(std::string_view verb, const std::string& path, int cause) {
  ErrorCode code = ErrorCode::io;
  if (cause == ENOSPC || cause == EDQUOT) code = ErrorCode::disk_full;
  if (cause == ENOENT) code = ErrorCode::not_found;
  return {code, fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(cause))};
}

Error cache_miss() { return {ErrorCode::cold, "not in memory"}; }

leveldb::Status as_leveldb_status(const Error& error) {
  if (error.code == ErrorCode::not_found) return leveldb::Status::NotFound(error.message);
  return leveldb::Status::IOError(error.message);
}

// The processor time that the calling thread has had.
std::chrono::nanoseconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

class PosixFile final : public File {
 public:
  static Result<std::unique_ptr<PosixFile>> open(const std::string& path, int flags) {
    constexpr mode_t kMode = 0644;
    int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOATIME, kMode);
    // O_NOATIME is only for the file's owner.
    if (descriptor < 0 && errno == EPERM) descriptor = ::open(path.c_str(), flags | O_CLOEXEC, kMode);
    if (descriptor < 0) return file_error("open", path, errno);
    // Most reads want one value. Reading ahead would push other values out of the page cache.
    ::posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    return std::make_unique<PosixFile>(path, descriptor);
  }

  PosixFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  PosixFile(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) const override {
    if (CachedReadsOnly::applies()) {
      const iovec buffer{into.data(), into.size()};
      // Any failure is a miss: the read that may wait then finds out whether it is more than that.
      if (::preadv2(descriptor_, &buffer, 1, position(offset), RWF_NOWAIT) == std::ssize(into)) return into.size();
      return cache_miss();
    }
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(::pread(descriptor_, into.data() + done, into.size() - done, position(offset + done)));
      if (count < 0) return file_error("read", path_, errno);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  Status write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::size_t most = writes_are_gentle ? kGentlePiece - offset % kGentlePiece : bytes.size();
      const ssize_t count =
          TEMP_FAILURE_RETRY(::pwrite(descriptor_, bytes.data(), std::min(most, bytes.size()), position(offset)));
      if (count < 0) return file_error("write", path_, errno);
      bytes.remove_prefix(count);
      offset += count;
      if (!writes_are_gentle || offset % kGentlePiece != 0) continue;
      // It reports a failed write in place of the later fsync, so that must not be ignored.
      if (::sync_file_range(descriptor_, position(offset - kGentlePiece), kGentlePiece,
                            SYNC_FILE_RANGE_WRITE_AND_WAIT) != 0 &&
          errno != ENOSYS) {
        return file_error("write", path_, errno);
      }
    }
    return Ok{};
  }

  Status sync() override { return outcome("sync", ::fdatasync(descriptor_)); }
  Status sync_with_metadata() { return outcome("sync", ::fsync(descriptor_)); }

  Status resize(std::uint64_t size) override {
    return outcome("resize", TEMP_FAILURE_RETRY(::ftruncate(descriptor_, position(size))));
  }

  void prefetch(std::uint64_t offset, std::uint64_t size) const override {
    ::posix_fadvise(descriptor_, position(offset), position(size), POSIX_FADV_WILLNEED);
  }

 private:
  static off_t position(std::uint64_t offset) { return static_cast<off_t>(offset); }

  Status outcome(std::string_view verb, std::int64_t returned) const {
    if (returned != 0) return file_error(verb, path_, errno);
    return Ok{};
  }

  const std::string path_;
  const int descriptor_;
};

// One of LevelDB's tables. Look-ups read a block here and there, while compactions and scans read the same object
// block after block, and only they get read-ahead.
class TableFile final : public leveldb::RandomAccessFile {
 public:
  explicit TableFile(std::unique_ptr<PosixFile> file) : file_(std::move(file)) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t size, leveldb::Slice* result, char* scratch) const override {
    if (!CachedReadsOnly::applies()) read_ahead_if_sequential(offset, offset + size);
    const Result<std::size_t> count = file_->read(offset, {scratch, size});
    *result = leveldb::Slice(scratch, count ? *count : 0);
    return count ? leveldb::Status::OK() : as_leveldb_status(count.error());
  }

 private:
  // Asks for two windows whenever a sequential reader enters a new one.
  void read_ahead_if_sequential(std::uint64_t start, std::uint64_t end) const {
    constexpr std::uint64_t kWindow = std::uint64_t{64} * 1024;
    const bool sequential = last_end_.exchange(end, std::memory_order_relaxed) == start;
    if (start == 0 || (sequential && start / kWindow != end / kWindow)) file_->prefetch(start, 2 * kWindow);
  }

  const std::unique_ptr<PosixFile> file_;
  mutable std::atomic<std::uint64_t> last_end_ = 0;
};

// One of LevelDB's tables while it is made. Nobody reads it before it is closed, so its blocks are gathered into larger
// writes.
class NewTable final : public leveldb::WritableFile {
 public:
  explicit NewTable(std::unique_ptr<PosixFile> file) : file_(std::move(file)) {}

  leveldb::Status Append(const leveldb::Slice& bytes) override {
    gathered_.append(bytes.data(), bytes.size());
    return gathered_.size() < 64 * kKiB ? leveldb::Status::OK() : write_gathered();
  }
  leveldb::Status Flush() override { return leveldb::Status::OK(); }
  leveldb::Status Close() override { return write_gathered(); }

  leveldb::Status Sync() override {
    if (leveldb::Status written = write_gathered(); !written.ok()) return written;
    const Status synced = file_->sync();
    return synced ? leveldb::Status::OK() : as_leveldb_status(synced.error());
  }

 private:
  leveldb::Status write_gathered() {
    const GentleWrites gentle;
    const Status written = file_->write(size_, gathered_);
    if (!written) return as_leveldb_status(written.error());
    size_ += gathered_.size();
    gathered_.clear();
    return leveldb::Status::OK();
  }

  const std::unique_ptr<PosixFile> file_;
  std::uint64_t size_ = 0;
  std::string gathered_;
};

}  // namespace

GentleWrites::GentleWrites() { writes_are_gentle = true; }
GentleWrites::~GentleWrites() { writes_are_gentle = false; }

Result<std::unique_ptr<File>> RealFiles::open(const std::string& path) {
  auto file = PosixFile::open(path, O_RDWR | O_CREAT);
  if (!file) return file.error();
  return std::unique_ptr<File>(*std::move(file));
}

Status RealFiles::sync_folder(const std::string& path) {
  const auto folder = PosixFile::open(path, O_RDONLY | O_DIRECTORY);
  if (!folder) return folder.error();
  return (*folder)->sync_with_metadata();
}

// It goes by processor time, since a thread that has waited for the disk or for a core has rested already.
bool RealFiles::give_way(double share) {
  using namespace std::chrono_literals;
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds kShortestStep = 300us;
  constexpr Seconds kLongestRest = 50ms;
  thread_local Seconds worked_before = thread_time();
  thread_local auto resumed = std::chrono::steady_clock::now();
  const Seconds worked = thread_time() - worked_before;
  if (worked < kShortestStep) return false;
  const Seconds owed = worked / share - (std::chrono::steady_clock::now() - resumed);
  std::this_thread::sleep_for(std::min(owed, kLongestRest));
  worked_before = thread_time();
  resumed = std::chrono::steady_clock::now();
  return owed > 0s;
}

leveldb::Status RealFiles::NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** result) {
  *result = nullptr;
  if (CachedReadsOnly::applies()) return as_leveldb_status(cache_miss());
  auto file = PosixFile::open(path, O_RDONLY);
  if (!file) return as_leveldb_status(file.error());
  *result = new TableFile(*std::move(file));
  return leveldb::Status::OK();
}

leveldb::Status RealFiles::NewWritableFile(const std::string& path, leveldb::WritableFile** result) {
  if (!path.ends_with(".ldb")) return target()->NewWritableFile(path, result);
  *result = nullptr;
  auto file = PosixFile::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return as_leveldb_status(file.error());
  *result = new NewTable(*std::move(file));
  return leveldb::Status::OK();
}

void RealFiles::Schedule(void (*job)(void*), void* argument) {
  std::thread([job, argument] {
    label_thread("leveldb", Urgency::low);
    job(argument);
  }).detach();
}

}  // namespace kindred
