#include "node/db/engine.h"

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/size.h"

namespace kindred {
namespace {

constexpr const char* kFirstJournalRow = "!journal";
constexpr int kBloomBitsPerRow = 10;

// When LevelDB starts a new log it closes the old one without an fsync, so a later fsync would not vouch for the
// writes before it. This closes that gap. LevelDB ignores a failure to close, so later logs report it.
class LogSyncedOnClose final : public leveldb::WritableFile {
 public:
  LogSyncedOnClose(leveldb::WritableFile* file, std::atomic<bool>& close_failed)
      : file_(file), close_failed_(close_failed) {}
  ~LogSyncedOnClose() override { Close(); }

  leveldb::Status Append(const leveldb::Slice& data) override {
    if (close_failed_) return leveldb::Status::IOError("an earlier log could not be fsynced");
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
    if (!synced.ok() || !closed.ok()) close_failed_ = true;
    return synced.ok() ? closed : synced;
  }

 private:
  std::unique_ptr<leveldb::WritableFile> file_;
  std::atomic<bool>& close_failed_;
  bool dirty_ = false;
};

class EngineFiles final : public leveldb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override {
    leveldb::Status status = target()->NewWritableFile(name, file);
    if (status.ok() && name.ends_with(".log")) *file = new LogSyncedOnClose(*file, close_failed_);
    return status;
  }

 private:
  std::atomic<bool> close_failed_ = false;
};

Status status_of(const leveldb::Status& status) { return status.ok() ? Status(Ok{}) : Status(to_error(status)); }

}  // namespace

Engine::Engine(leveldb::Env& files, std::uint64_t memory_bytes)
    : files_(std::make_unique<EngineFiles>(&files)),
      block_cache_(leveldb::NewLRUCache(memory_bytes / 32)),
      row_cache_(leveldb::NewLRUCache(memory_bytes / 16)),
      filter_(leveldb::NewBloomFilterPolicy(kBloomBitsPerRow)) {}

Engine::~Engine() = default;

Result<std::unique_ptr<Engine>> Engine::open(leveldb::Env& files, const std::string& path, std::uint64_t memory_bytes,
                                             bool may_create) {
  std::unique_ptr<Engine> engine(new Engine(files, memory_bytes));
  leveldb::Options options;
  options.env = engine->files_.get();
  options.create_if_missing = may_create;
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
  return engine;
}

Result<bool> Engine::get(const std::string& row, std::string& value) const {
  if (leveldb::Cache::Handle* cached = row_cache_->Lookup(row)) {
    value = *static_cast<const std::string*>(row_cache_->Value(cached));
    row_cache_->Release(cached);
    return true;
  }
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  const leveldb::Status status = db_->Get(options, row, &value);
  if (status.ok()) {
    cache(row, value);
    return true;
  }
  // A missing table file is "not found" too, but that one names the file.
  if (status.IsNotFound() && status.ToString() == "NotFound: ") return false;
  return to_error(status);
}

// LevelDB's own cache holds only blocks that it had to uncompress, and spares no search and no checksum.
void Engine::cache(const std::string& row, const std::string& value) const {
  constexpr std::size_t kLargestCached = 256 * kKiB;
  constexpr std::size_t kOverhead = 160;
  if (value.size() > kLargestCached) return;
  const auto free_value = [](const leveldb::Slice&, void* cached) { delete static_cast<std::string*>(cached); };
  row_cache_->Release(
      row_cache_->Insert(row, new std::string(value), row.size() + value.size() + kOverhead, free_value));
}

std::unique_ptr<leveldb::Iterator> Engine::rows() const {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = false;
  return std::unique_ptr<leveldb::Iterator>(db_->NewIterator(options));
}

Status Engine::write(RowTable::Rows::const_iterator first, RowTable::Rows::const_iterator end) {
  leveldb::WriteBatch batch;
  for (; first != end; ++first) {
    const auto& [row, value] = *first;
    value ? batch.Put(row, *value) : batch.Delete(row);
    row_cache_->Erase(row);
  }
  return status_of(db_->Write({}, &batch));
}

// From eight files at level 0 LevelDB delays each write by a millisecond, and at twelve it stops them, which may last
// for minutes. The delay holds back only small writes, so they halve with each further file.
std::uint64_t Engine::write_allowance() const {
  constexpr std::uint64_t kDelayedFrom = 8;
  const std::uint64_t files = std::strtoull(property("leveldb.num-files-at-level0").c_str(), nullptr, 10);
  if (files < kDelayedFrom) return 256 * kKiB;
  return (8 * kKiB) >> std::min<std::uint64_t>(files - kDelayedFrom, 3);
}

Result<std::uint64_t> Engine::first_journal() const {
  std::string number;
  const Result<bool> found = get(kFirstJournalRow, number);
  if (!found) return found.error();
  return *found ? std::strtoull(number.c_str(), nullptr, 10) : 1;
}

Status Engine::set_first_journal(std::uint64_t number) {
  leveldb::WriteOptions options;
  options.sync = true;
  row_cache_->Erase(kFirstJournalRow);
  return status_of(db_->Put(options, kFirstJournalRow, std::to_string(number)));
}

void Engine::compact(const RowRange& range) {
  const leveldb::Slice first(range.first);
  const leveldb::Slice last = range.last ? leveldb::Slice(*range.last) : leveldb::Slice();
  db_->CompactRange(&first, range.last ? &last : nullptr);
}

RowRange Engine::range_from(const std::string& first, std::uint64_t bytes) const {
  const std::unique_ptr<leveldb::Iterator> walk = rows();
  std::uint64_t passed = 0;
  for (walk->Seek(first); walk->Valid() && passed < bytes; walk->Next()) {
    passed += walk->key().size() + walk->value().size();
  }
  return {first, walk->Valid() ? std::optional(walk->key().ToString()) : std::nullopt};
}

std::uint64_t Engine::disk_bytes() const {
  const leveldb::Range everything("", "\xff");
  std::uint64_t bytes = 0;
  db_->GetApproximateSizes(&everything, 1, &bytes);
  return bytes;
}

std::string Engine::property(const std::string& name) const {
  std::string value;
  db_->GetProperty(name, &value);
  return value;
}

}  // namespace kindred
