#include <leveldb/db.h>

#include <catch2/catch.hpp>

#include "test/sim/world/disk_env.h"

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
  void cut_power() {
    disk.halt_now();
    db.reset();
    disk.mend();
    disk.lose_unsynced();
    open();
  }

  Scheduler scheduler{1, false};
  Disk disk{scheduler};
  DiskEnv env{disk};
  std::unique_ptr<leveldb::DB> db;
};

TEST_CASE_METHOD(Database, "a power cut keeps what was synced and loses what was not") {
  const bool lying = GENERATE(false, true);
  REQUIRE(put("synced", true));
  disk.set_lying(lying);
  REQUIRE(put("doubtful", lying));
  cut_power();
  CHECK(has("synced"));
  CHECK_FALSE(has("doubtful"));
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
