#include "node/db/engine.h"

#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/helpers/memenv.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <functional>
#include <random>
#include <utility>

#include "node/view/options.h"

namespace kindred {
namespace {

// Notes the share of a core that background work last kept to.
class MemoryFiles : public Files {
 public:
  MemoryFiles() : Files(leveldb::NewMemEnv(leveldb::Env::Default())) {}

  Result<std::unique_ptr<File>> open(const std::string& /*path*/) override { return Error{}; }
  Status sync_folder(const std::string& /*path*/) override { return Ok{}; }

  bool give_way(double share) override {
    share_ = share;
    return true;
  }
  double take_share() { return share_.exchange(1); }

 private:
  std::unique_ptr<leveldb::Env> memory_{target()};
  std::atomic<double> share_ = 1;
};

// Compacts only when asked to.
class IdleCompactor : public MemoryFiles {
 public:
  void Schedule(void (*job)(void*), void* argument) override {
    due_ = [=] { job(argument); };
  }

  void catch_up() {
    while (due_) std::exchange(due_, nullptr)();
  }

 private:
  std::function<void()> due_;
};

// A log that is replayed into a small buffer leaves a file at level 0 for each large write.
std::unique_ptr<Engine> engine_with_backlog(Files& files, int count) {
  leveldb::Options roomy;
  roomy.env = &files;
  roomy.create_if_missing = true;
  roomy.write_buffer_size = 16 * kMiB;
  leveldb::DB* logged = nullptr;
  REQUIRE(leveldb::DB::Open(roomy, "/store", &logged).ok());
  for (int i = 0; i < count; ++i) REQUIRE(logged->Put({}, "row", std::string(100 * kKiB, 'x')).ok());
  delete logged;
  return *Engine::open(files, "/store", kMiB, false);
}

TEST_CASE("writes shrink as level 0 fills, and grow again once it is compacted") {
  const auto [backlog, allowance] =
      GENERATE(table<int, std::uint64_t>({{7, 64 * kKiB}, {8, 8 * kKiB}, {9, 4 * kKiB}, {11, kKiB}, {70, kKiB}}));
  IdleCompactor files;
  const std::unique_ptr<Engine> engine = engine_with_backlog(files, backlog);
  CHECK(engine->write_allowance() == allowance);
  files.catch_up();
  CHECK(engine->write_allowance() == 64 * kKiB);
}

void flush_noise(Engine& engine, std::uint64_t bytes) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  RowTable table;
  std::string noise(64 * kKiB, '\0');
  while (table.bytes() < bytes) {
    std::ranges::generate(noise, [&random] { return static_cast<char>(random()); });
    table.set("row" + std::to_string(table.size()), noise);
  }
  REQUIRE(engine.write(table, table.order()));
  REQUIRE(engine.set_replay_point(1, {}));
}

TEST_CASE("one large flush does not have the level below it rewritten") {
  MemoryFiles files;
  const std::unique_ptr<Engine> engine = *Engine::open(files, "/store", 256 * kMiB, true);
  for (int flush = 0; flush < 6; ++flush) flush_noise(*engine, 12 * kMiB);
  const IndexFigures index = engine->figures();
  CHECK(index.levels[0].files == 4);
  CHECK(index.levels[1].files == 1);
  CHECK(index.levels[2].files == 1);
}

TEST_CASE("tables are written at a pace only while the index is in use, and nobody waits for them") {
  MemoryFiles files;
  const std::unique_ptr<Engine> engine = *Engine::open(files, "/store", 256 * kMiB, true);
  flush_noise(*engine, kMiB);
  CHECK(files.take_share() == 1);
  engine->pace().note_use();
  flush_noise(*engine, kMiB);
  CHECK(files.take_share() < 0.1);
  engine->pace().note_use();
  engine->compact({});
  CHECK(files.take_share() == 1);
}

TEST_CASE("background work speeds up as it falls behind, until it does not rest at all") {
  MemoryFiles files;
  Pace pace(files);
  const auto share = [&] {
    pace.note_use();
    pace.rest();
    return files.take_share();
  };
  const bool flush_is_behind = GENERATE(false, true);
  const double calm = share();
  double before = calm;
  for (int step = 1; step <= 2; ++step) {
    flush_is_behind ? pace.set_flush_urgency(step / 2.0) : pace.note_flush(true);
    const double now = share();
    CHECK(now > std::exchange(before, now));
  }
  CHECK(before == 1);
  flush_is_behind ? pace.set_flush_urgency(0) : pace.note_flush(false);
  CHECK(share() == calm);
}

}  // namespace
}  // namespace kindred
