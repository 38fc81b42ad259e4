#include "node/db/engine.h"

#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/helpers/memenv.h>

#include <catch2/catch.hpp>
#include <functional>
#include <utility>

#include "node/view/options.h"

namespace kindred {
namespace {

// Compacts only when asked to.
class IdleCompactor : public leveldb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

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
std::unique_ptr<Engine> engine_with_backlog(leveldb::Env& files, int count) {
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
      GENERATE(table<int, std::uint64_t>({{7, 256 * kKiB}, {8, 8 * kKiB}, {9, 4 * kKiB}, {11, kKiB}, {70, kKiB}}));
  const std::unique_ptr<leveldb::Env> memory(leveldb::NewMemEnv(leveldb::Env::Default()));
  IdleCompactor files(memory.get());
  const std::unique_ptr<Engine> engine = engine_with_backlog(files, backlog);
  CHECK(engine->write_allowance() == allowance);
  files.catch_up();
  CHECK(engine->write_allowance() == 256 * kKiB);
}

}  // namespace
}  // namespace kindred
