#include <leveldb/db.h>

#include <catch2/catch.hpp>

#include "test/sim/world/disk_env.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

// Real LevelDB on a simulated disk.
struct Database {
  Database() { open(); }

  void open() {
    leveldb::Options options;
    options.env = &env;
    options.create_if_missing = true;
    options.write_buffer_size = 1;
    leveldb::DB* opened = nullptr;
    REQUIRE(leveldb::DB::Open(options, "db", &opened).ok());
    db.reset(opened);
  }
  bool put(const std::string& key, bool sync) {
    leveldb::WriteOptions options;
    options.sync = sync;
    return db->Put(options, key, std::string(1000, 'x')).ok();
  }
  bool has(const std::string& key) {
    std::string value;
    return db->Get({}, key, &value).ok();
  }

  Scheduler scheduler{1, false};
  Disk disk{scheduler};
  DiskEnv env{disk};
  std::unique_ptr<leveldb::DB> db;
};

// A file of four pages of 'o', synced with its name.
struct SyncedFile {
  static constexpr std::size_t kPage = DiskFile::kPageBytes;

  SyncedFile() { reset(); }

  void reset() {
    disk.restore({.folders = {"d"}});
    file = must(env.open("d/f"));
    must(file->write(0, std::string(4 * kPage, 'o')));
    must(file->sync());
    must(env.sync_folder("d"));
  }
  Result<std::size_t> read(std::size_t offset) const {
    std::array<char, 10> bytes{};
    return file->read(offset, bytes);
  }

  Scheduler scheduler{1, false};
  Disk disk{scheduler};
  DiskEnv env{disk};
  std::unique_ptr<File> file;
};

TEST_CASE_METHOD(SyncedFile, "a power cut harms only bytes that were not synced, and each page in its own way") {
  std::set<std::string> seen;
  std::set<std::size_t> sizes;
  for (int cuts = 0; cuts < 500; ++cuts, reset()) {
    must(file->write(kPage - 2, "nnnn"));
    must(file->write(4 * kPage, "more"));
    disk.lose_unsynced();
    std::string bytes = disk.bytes_of("d/f");
    seen.insert(bytes.substr(kPage - 2, 4));
    sizes.insert(bytes.size() - 4 * kPage);
    REQUIRE(bytes.replace(kPage - 2, 4, "oooo").starts_with(std::string(4 * kPage, 'o')));
  }
  CHECK(sizes == std::set<std::size_t>{0, 1, 2, 3, 4});
  for (const char* outcome : {"oooo", "nnnn", "oonn", "nnoo"}) CHECK(seen.contains(outcome));
  CHECK(seen.contains(std::string("\0\0nn", 4)));
  CHECK(seen.size() > 50);
}

TEST_CASE_METHOD(SyncedFile, "a name is durable only once its folder is synced") {
  const bool synced = GENERATE(false, true);
  std::set<std::vector<std::string>> seen;
  for (int cuts = 0; cuts < 50; ++cuts, reset()) {
    env.RenameFile("d/f", "d/g");
    env.RemoveFile("d/g");
    if (synced) must(env.sync_folder("d"));
    disk.lose_unsynced();
    seen.insert(disk.files_ending(""));
  }
  CHECK(seen.size() == (synced ? 1 : 3));
}

TEST_CASE_METHOD(SyncedFile, "what a failed fsync gave up on reaches the disk only if it is written again") {
  const bool again = GENERATE(false, true);
  std::set<char> seen;
  for (int cuts = 0; cuts < 50; ++cuts, reset()) {
    must(file->write(0, "n"));
    disk.fail_change(0);
    REQUIRE_FALSE(file->sync());
    if (again) must(file->write(0, "n"));
    must(file->sync());
    REQUIRE(disk.bytes_of("d/f")[0] == 'n');
    disk.lose_unsynced();
    seen.insert(disk.bytes_of("d/f")[0]);
  }
  CHECK(seen.contains('o') == !again);
}

TEST_CASE_METHOD(SyncedFile, "a full disk takes overwrites, and removing a file makes room") {
  const auto freed = GENERATE(Disk::Freed::comes_back, Disk::Freed::is_taken);
  disk.set_free_bytes(0, freed);
  CHECK(file->write(0, "new"));
  CHECK(file->write(4 * kPage, "more").error().code == ErrorCode::disk_full);
  env.RemoveFile("d/f");
  CHECK(disk.free_bytes() == (freed == Disk::Freed::comes_back ? 4 * kPage : 0));
}

TEST_CASE_METHOD(SyncedFile, "a bad sector cannot be read until it is written") {
  must(file->resize(kPage));
  disk.spoil_sector("d/f");
  CHECK(read(0).error().code == ErrorCode::io);
  must(file->write(0, std::string(kPage, 'n')));
  CHECK(read(0));
}

TEST_CASE_METHOD(SyncedFile, "a read that must not wait misses as often as the disk says") {
  const unsigned percent = GENERATE(0, 100);
  disk.set_miss_percent(percent);
  CachedReadsOnly cached;
  CHECK(read(0).ok() == (percent == 0));
}

TEST_CASE_METHOD(Database, "LevelDB gets through stalls and compactions on one thread") {
  for (int n = 0; n < 2000; ++n) REQUIRE(put(std::to_string(n % 300), false));
  db->CompactRange(nullptr, nullptr);
  CHECK(disk.used_bytes() < 400'000);
  CHECK(has("299"));
}

TEST_CASE_METHOD(Database, "a disk that is full or failing refuses a write") {
  GENERATE(true, false) ? disk.set_free_bytes(100) : disk.fail_change(0);
  CHECK_FALSE(put("key", true));
}

}  // namespace
}  // namespace kindred::sim
