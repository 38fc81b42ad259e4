#include "node/storage/engine.h"

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include <algorithm>
#include <cstdlib>

#include "node/options.h"

namespace kindred {
namespace {

constexpr const char* kCheckpointRow = "!checkpoint";
constexpr const char* kCheckpointFile = "/CHECKPOINT";
constexpr int kBloomBitsPerRow = 10;

// When LevelDB starts a new log it closes the old one without an fsync, so a later fsync would not vouch for the
// writes before it. This closes that gap.
class LogSyncedOnClose final : public leveldb::WritableFile {
 public:
  explicit LogSyncedOnClose(leveldb::WritableFile* file) : file_(file) {}
  ~LogSyncedOnClose() override { Close(); }

  leveldb::Status Append(const leveldb::Slice& data) override {
    dirty_ = true;
    return file_->Append(data);
  }
  leveldb::Status Flush() override { return file_->Flush(); }
  leveldb::Status Sync() override {
    dirty_ = false;
    return file_->Sync();
  }
  leveldb::Status Close() override {
    if (!file_) return leveldb::Status::OK();
    const leveldb::Status synced = dirty_ ? Sync() : leveldb::Status::OK();
    const leveldb::Status closed = file_->Close();
    file_.reset();
    return synced.ok() ? closed : synced;
  }

 private:
  std::unique_ptr<leveldb::WritableFile> file_;
  bool dirty_ = false;
};

class EngineFiles final : public leveldb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override {
    leveldb::Status status = target()->NewWritableFile(name, file);
    if (status.ok() && name.ends_with(".log")) *file = new LogSyncedOnClose(*file);
    return status;
  }
};

std::uint64_t number_in(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

}  // namespace

Engine::Engine(leveldb::Env& files, std::string path, std::uint64_t memory_bytes)
    : path_(std::move(path)),
      files_(std::make_unique<EngineFiles>(&files)),
      block_cache_(leveldb::NewLRUCache(memory_bytes / 16)),
      row_cache_(leveldb::NewLRUCache(memory_bytes / 8)),
      filter_(leveldb::NewBloomFilterPolicy(kBloomBitsPerRow)) {}

Engine::~Engine() = default;

Result<std::unique_ptr<Engine>> Engine::open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes) {
  std::unique_ptr<Engine> engine(new Engine(files, path, memory_bytes));
  leveldb::Options options;
  options.env = engine->files_.get();
  options.create_if_missing = !files.FileExists(path + kCheckpointFile);
  options.paranoid_checks = true;
  options.compression = leveldb::kSnappyCompression;
  options.block_cache = engine->block_cache_.get();
  options.filter_policy = engine->filter_.get();
  // LevelDB's defaults stall writers. A larger buffer than this makes a restart slow, since its log is replayed.
  options.write_buffer_size = std::min(memory_bytes / 16, 64 * kMiB);
  options.max_file_size = options.write_buffer_size / 2;

  leveldb::DB* db = nullptr;
  const leveldb::Status status = leveldb::DB::Open(options, path, &db);
  if (status.IsInvalidArgument()) return Error{ErrorCode::damaged, status.ToString()};  // Its CURRENT file is gone.
  if (!status.ok()) return to_error(status);
  engine->db_.reset(db);
  if (const Status read = engine->read_checkpoints(); !read) return read.error();
  return engine;
}

Status Engine::read_checkpoints() {
  const Result<std::optional<std::string>> logged = get(kCheckpointRow);
  if (!logged) return logged.error();
  std::string noted;
  leveldb::ReadFileToString(files_.get(), path_ + kCheckpointFile, &noted);  // A crash may leave it absent or empty.
  lost_writes_ = number_in(logged->value_or("")) < number_in(noted);
  checkpoints_ = std::max(number_in(logged->value_or("")), number_in(noted));
  return Ok{};
}

Status Engine::checkpoint() {
  const std::string number = std::to_string(++checkpoints_);
  Status status = commit({{kCheckpointRow, number}}, true);
  if (status) leveldb::WriteStringToFile(files_.get(), number, path_ + kCheckpointFile);
  return status;
}

// Finding a row in a large write buffer misses the processor's cache at nearly every step.
void Engine::cache(const std::string& row, const std::string& value) const {
  constexpr std::size_t kLargestCached = 256 * kKiB;
  constexpr std::size_t kOverhead = 160;
  if (value.size() > kLargestCached) return;
  const auto free_value = [](const leveldb::Slice&, void* cached) { delete static_cast<std::string*>(cached); };
  row_cache_->Release(
      row_cache_->Insert(row, new std::string(value), row.size() + value.size() + kOverhead, free_value));
}

Result<std::optional<std::string>> Engine::get(const std::string& row) const {
  if (leveldb::Cache::Handle* cached = row_cache_->Lookup(row)) {
    std::optional<std::string> value(*static_cast<const std::string*>(row_cache_->Value(cached)));
    row_cache_->Release(cached);
    return value;
  }
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  std::optional<std::string> value(std::in_place);
  const leveldb::Status status = db_->Get(options, row, &*value);
  if (status.ok()) {
    cache(row, *value);
    return value;
  }
  // A missing table file is "not found" too, but that one names the file.
  if (status.IsNotFound() && status.ToString() == "NotFound: ") return std::optional<std::string>();
  return to_error(status);
}

Cursor Engine::cursor() const {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = false;
  return {db_->NewIterator(options), *files_};
}

Status Engine::commit(const RowChanges& changes, bool fsync) {
  leveldb::WriteBatch batch;
  for (const auto& [row, value] : changes) value ? batch.Put(row, *value) : batch.Delete(row);
  leveldb::WriteOptions options;
  options.sync = fsync;
  if (const leveldb::Status status = db_->Write(options, &batch); !status.ok()) return to_error(status);
  for (const auto& [row, value] : changes) {
    leveldb::Cache::Handle* cached = row_cache_->Lookup(row);
    if (cached == nullptr) continue;
    row_cache_->Release(cached);
    row_cache_->Erase(row);
    if (value) cache(row, *value);
  }
  return Ok{};
}

std::string Engine::property(const std::string& name) const {
  std::string value;
  db_->GetProperty(name, &value);
  return value;
}

void Engine::compact(const RowRange& range) {
  const leveldb::Slice first(range.first);
  const leveldb::Slice last = range.last ? leveldb::Slice(*range.last) : leveldb::Slice();
  db_->CompactRange(&first, range.last ? &last : nullptr);
}

}  // namespace kindred
