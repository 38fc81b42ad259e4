#include <catch2/catch.hpp>
#include <random>

#include "node/monitor/hot_keys.h"
#include "node/monitor/meter.h"
#include "node/monitor/ranking.h"

namespace kindred {
namespace {

using namespace std::chrono_literals;

class StillLoop final : public Loop {
 public:
  Instant time{1h};
  std::uint64_t draws = 0;

  [[nodiscard]] Instant now() const override { return time; }
  [[nodiscard]] WallTime wall_time() const override { return {}; }
  std::uint64_t random() override {
    ++draws;
    return dice_();
  }
  void post(Task) override {}
  void post_last(Task) override {}
  void after(Duration, Task) override {}
  void offload(Lane, Task, Task) override {}

 private:
  std::mt19937_64 dice_{1};
};

ObjectKey key_named(std::string name) { return {{.name = "b"}, std::move(name)}; }

}  // namespace

TEST_CASE("a meter forgets old samples from its last minute, and none from its total") {
  Meter meter;
  Instant now{1h};
  for (int second = 0; second < 200; ++second, now += 1s) meter.add(now, 7);
  CHECK(meter.last_slice(now).count == 2);
  CHECK(meter.last_minute(now).count == 58);
  CHECK(meter.last_minute(now + 1min).count == 0);
  CHECK(meter.since_start().sum == 1400);
}

TEST_CASE("hot keys are found among many cold ones from a small sample, and forgotten after a minute") {
  StillLoop loop;
  HotKeys sketch(loop);
  for (int request = 0; request < 128'000; ++request, loop.time += 100us) {
    if (request % 8 == 0) {
      sketch.note(key_named("read"), HotKeys::Use::read);
    } else if (request % 32 == 1) {
      sketch.note(key_named("written"), HotKeys::Use::write);
    } else {
      sketch.note(key_named(std::to_string(request)), HotKeys::Use::read);
    }
  }
  const std::vector<HotKey> hottest = sketch.hottest(10);
  REQUIRE(hottest.size() == 2);
  CHECK(hottest[0].key == key_named("read"));
  CHECK(static_cast<double>(hottest[0].reads) == Approx(16'000).epsilon(0.2));
  CHECK(static_cast<double>(hottest[1].writes) == Approx(4'000).epsilon(0.4));
  CHECK(loop.draws < 128'000 / 25);
  loop.time += 1min;
  CHECK(sketch.hottest(10).empty());
}

TEST_CASE("a ranking names each of the highest keys once, in order") {
  Ranking ranking;
  for (std::uint64_t step = 0; step < 300; ++step) {
    const std::uint64_t number = step * 37 % 100;
    ranking.offer(key_named(std::to_string(number)), step < 200 ? number + step / 100 : 1);
  }
  REQUIRE(ranking.keys.size() == kKeysNamed);
  for (std::size_t place = 0; place < kKeysNamed; ++place) {
    CHECK(ranking.keys[place].key.name == std::to_string(99 - place));
    CHECK(ranking.keys[place].measure == 100 - place);
  }
}

}  // namespace kindred
