#include "base/thread_pool.h"

#include <atomic>
#include <catch2/catch.hpp>
#include <latch>

namespace kindred {
namespace {

TEST_CASE("a thread pool refuses tasks beyond its queue, and finishes those that it took in order") {
  std::latch started(1);
  std::latch release(1);
  std::vector<int> ran;
  ThreadPool pool("test", 1, 2);
  pool.add([&] {
    started.count_down();
    release.wait();
  });
  started.wait();
  for (const int number : {1, 2, 3}) CHECK(pool.add([&ran, number] { ran.push_back(number); }) == (number < 3));
  release.count_down();
  pool.finish();
  CHECK(ran == std::vector{1, 2});
  CHECK_FALSE(pool.add([] {}));
}

TEST_CASE("parallel_for runs as many tasks at once as it has threads") {
  std::latch all_running(4);
  std::atomic<std::size_t> sum = 0;
  CHECK(parallel_for(4, 4, [&](std::size_t number) -> Status {
    all_running.arrive_and_wait();
    sum += number;
    return Ok{};
  }));
  CHECK(sum == 6);
}

TEST_CASE("parallel_for starts no task after one has failed") {
  std::size_t ran = 0;
  const Status outcome = parallel_for(9, 1, [&](std::size_t) -> Status {
    if (++ran == 3) return Error{ErrorCode::invalid, "the third"};
    return Ok{};
  });
  REQUIRE_FALSE(outcome);
  CHECK(outcome.error().message == "the third");
  CHECK(ran == 3);
}

}  // namespace
}  // namespace kindred
