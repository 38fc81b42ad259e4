#include "node/db/engine.h"

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "base/ascii.h"
#include "base/size.h"
#include "node/db/engine_files.h"
#include "node/db/leveldb_status.h"

namespace kindred {
namespace {

constexpr const char* kFirstJournalRow = "!journal";
constexpr const char* kLogPositionRow = "!log";
constexpr int kBloomBitsPerRow = 10;
constexpr int kMostOpenFiles = 500;

leveldb::Options options_for(leveldb::Env& files) {
  leveldb::Options options;
  options.env = &files;
  options.paranoid_checks = true;
  options.compression = leveldb::kSnappyCompression;
  options.max_open_files = kMostOpenFiles;
  return options;
}

}  // namespace

Engine::Engine(Files& files, std::uint64_t memory_bytes)
    : write_buffer_bytes_(std::min(memory_bytes / 16, 64 * kMiB)),
      files_(std::make_unique<EngineFiles>(files)),
      block_cache_(leveldb::NewLRUCache(memory_bytes / 64)),
      filter_(leveldb::NewBloomFilterPolicy(kBloomBitsPerRow)) {}

Engine::~Engine() { files_->gate().open(); }  // LevelDB waits for its job.

Result<std::unique_ptr<Engine>> Engine::open(Files& files, const std::string& path, std::uint64_t memory_bytes,
                                             bool may_create) {
  std::unique_ptr<Engine> engine(new Engine(files, memory_bytes));
  leveldb::Options options = options_for(*engine->files_);
  options.create_if_missing = may_create;
  options.block_cache = engine->block_cache_.get();
  options.filter_policy = engine->filter_.get();
  options.write_buffer_size = engine->write_buffer_bytes_;
  options.max_file_size = options.write_buffer_size / 2;

  leveldb::DB* db = nullptr;
  const leveldb::Status status = leveldb::DB::Open(options, path, &db);
  if (status.IsInvalidArgument()) return Error{ErrorCode::damaged, status.ToString()};  // Its CURRENT file is gone.
  if (!status.ok()) return to_error(status);
  engine->db_.reset(db);
  engine->files_->gate().close(std::bind_front(&Engine::has_level_over_limit, engine.get()));
  return engine;
}

Result<std::unique_ptr<Engine>> Engine::open_remains(Files& files, const std::string& path,
                                                     std::uint64_t memory_bytes) {
  EngineFiles checked(files);
  if (const Status repaired = status_of(leveldb::RepairDB(path, options_for(checked))); !repaired) {
    return repaired.error();
  }
  return open(files, path, memory_bytes, false);
}

void Engine::destroy(leveldb::Env& files, const std::string& path) { leveldb::DestroyDB(path, options_for(files)); }

Result<bool> Engine::get(const std::string& row, std::string& value) const {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  const leveldb::Status status = db_->Get(options, row, &value);
  if (status.ok()) return true;
  // A missing table file is "not found" too, but that one names the file.
  if (status.IsNotFound() && status.ToString() == "NotFound: ") return false;
  return to_error(status);
}

Status Engine::read_resident(Classify classify, ResidentRows& resident) const {
  const std::unique_ptr<leveldb::Iterator> walk = rows();
  for (walk->SeekToFirst(); walk->Valid();) {
    std::string row = walk->key().ToString();
    if (class_of(row, classify) != RowClass::resident) {
      walk->Seek(std::string(1, static_cast<char>(row.front() + 1)));
      continue;
    }
    if (row != kFirstJournalRow && row != kLogPositionRow) resident[std::move(row)] = walk->value().ToString();
    walk->Next();
  }
  return status_of(walk->status());
}

std::unique_ptr<leveldb::Iterator> Engine::rows() const {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = false;
  return std::unique_ptr<leveldb::Iterator>(db_->NewIterator(options));
}

Status Engine::write(const RowTable& table, std::span<const std::uint32_t> rows) {
  leveldb::WriteBatch batch;
  for (const std::uint32_t number : rows) {
    const auto [row, value] = table.at(number);
    const leveldb::Slice name(row.data(), row.size());
    value ? batch.Put(name, {value->data(), value->size()}) : batch.Delete(name);
  }
  return status_of(db_->Write({}, &batch));
}

// From eight files at level 0 LevelDB delays each write by a millisecond, and at twelve it stops them, which may last
// for minutes. The delay holds back only small writes, so they halve with each further file.
std::uint64_t Engine::write_allowance() const {
  constexpr std::uint64_t kDelayedFrom = 8;
  const auto files = parse_integer<std::uint64_t>(property("leveldb.num-files-at-level0")).value_or(0);
  if (files < kDelayedFrom) return 64 * kKiB;
  return (8 * kKiB) >> std::min<std::uint64_t>(files - kDelayedFrom, 3);
}

Pace& Engine::pace() { return files_->pace(); }

// LevelDB's limits are four files at level 0, 10 MiB at level 1, and ten times more at each further level. Level 0 is
// given six, since each of its compactions ends in rewriting much of the levels below. Writes slow down only at eight.
// A flush goes straight to an empty level 1, so that is given room for one. Otherwise each would rewrite level 2.
bool Engine::has_level_over_limit() const {
  const IndexFigures index = figures();
  const double one_flush = static_cast<double>(write_buffer_bytes_) / kMiB;
  for (std::size_t level = 1; level < index.levels.size(); ++level) {
    if (index.levels[level].mebibytes > std::max(std::pow(10, level), one_flush)) return true;
  }
  return index.levels[0].files >= 6;
}

// The statistics are a table with a heading, and a row for each level in use.
IndexFigures Engine::figures() const {
  IndexFigures index;
  const std::string stats = property("leveldb.stats");
  std::istringstream table(stats.substr(stats.rfind('-') + 1));
  for (std::size_t number = 0; table >> number && number < index.levels.size();) {
    auto& [files, size, seconds, read, written] = index.levels[number];
    table >> files >> size >> seconds >> read >> written;
  }
  std::istringstream(property("leveldb.approximate-memory-usage")) >> index.memory_bytes;
  return index;
}

// By a scan, since only that goes by age in an index that has been repaired.
Result<ReplayPoint> Engine::replay_point() const {
  ReplayPoint point;
  const std::unique_ptr<leveldb::Iterator> walk = rows();
  for (walk->Seek(kFirstJournalRow); walk->Valid() && walk->key().compare(kLogPositionRow) <= 0; walk->Next()) {
    const std::string value = walk->value().ToString();
    if (walk->key() == kFirstJournalRow) point.journal = std::strtoull(value.c_str(), nullptr, 10);
    if (walk->key() == kLogPositionRow && !codec::Reader(value).read(point.log.emplace())) {
      return Error{ErrorCode::damaged, "malformed row " + std::string(kLogPositionRow)};
    }
  }
  if (!walk->status().ok()) return to_error(walk->status());
  return point;
}

Status Engine::set_replay_point(std::uint64_t journal, LogPosition log) {
  pace().note_flush(has_level_over_limit());
  leveldb::WriteBatch batch;
  batch.Put(kFirstJournalRow, std::to_string(journal));
  batch.Put(kLogPositionRow, codec::encode(log));
  leveldb::Status status = db_->Write({}, &batch);
  // A write of no batch ends the write buffer, once the buffer before it is a table on disk. So the second waits for
  // the first. CompactRange() does the same, but then also waits for any compaction that is under way.
  for (int writes = 0; writes < 2 && status.ok(); ++writes) status = db_->Write({}, nullptr);
  return status_of(status);
}

void Engine::compact(const RowRange& range) {
  pace().hurry();
  compact_at_leisure(range);
  pace().relax();
}

void Engine::compact_at_leisure(const RowRange& range) {
  const leveldb::Slice first(range.first);
  const leveldb::Slice last = range.last ? leveldb::Slice(*range.last) : leveldb::Slice();
  files_->gate().open();
  db_->CompactRange(&first, range.last ? &last : nullptr);
  files_->gate().close_again();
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
