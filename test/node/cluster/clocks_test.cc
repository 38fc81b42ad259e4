#include "node/cluster/clocks.h"

#include <catch2/catch.hpp>

namespace kindred {
namespace {

using namespace std::chrono_literals;

// Gives the bounds as errors from the true time.
class Clocks {
 protected:
  static constexpr Duration kEpoch = 1000h;  // The true time when the steady clock shows zero.

  [[nodiscard]] WallTime wall(Duration error) const { return WallTime(kEpoch + now.time_since_epoch() + error); }

  std::pair<Duration, Duration> agree(Duration own, const std::vector<Duration>& others, bool has_peers = true) {
    std::uint64_t id = 0;
    for (const Duration error : others) clocks.hear(NodeId{++id}, wall(error), now, now);
    const TimeBounds bounds = clocks.agree(wall(own), now, has_peers);
    return {bounds.earliest - kEpoch, bounds.latest - kEpoch};
  }

  static std::pair<Duration, Duration> errors(Duration earliest, Duration latest) { return {earliest, latest}; }

  Instant now{1h};
  MemberClocks clocks{std::nullopt, wall(0s), now};
};

TEST_CASE_METHOD(Clocks, "two right clocks outvote a wrong one") {
  const Duration wrong = GENERATE(Duration(2h), Duration(-2h));
  CHECK(agree(wrong, {0s, 0s}) == errors(0s, 0s));
  CHECK(agree(0s, {wrong, 0s}) == errors(0s, 0s));
}

TEST_CASE_METHOD(Clocks, "two clocks that differ give both as bounds") {
  CHECK(agree(2h, {0s}) == errors(0s, 2h));
  CHECK(agree(-2h, {0s}) == errors(-2h, 0s));
}

TEST_CASE_METHOD(Clocks, "a reading that was slow to come is no sign of a wrong clock") {
  clocks.hear(NodeId{1}, wall(-3s), now - 4s, now);
  CHECK(agree(0s, {}) == errors(0s, 0s));
}

TEST_CASE_METHOD(Clocks, "a member that is left alone goes on from the last agreed time") {
  agree(0s, {0s, 0s});
  now += 5h;
  CHECK(agree(0s, {}) == errors(0s, 0s));
  CHECK(agree(2h, {}) == errors(0s, 2h));
  CHECK(agree(-2h, {}) == errors(-2h, 0s));
}

TEST_CASE_METHOD(Clocks, "a member that starts alone believes its clock only soon after the time on its disk") {
  clocks = MemberClocks(AgreedTime{wall(-20s), wall(-20s)}, wall(0s), now);
  CHECK(agree(0s, {}) == errors(0s, 0s));
  clocks = MemberClocks(AgreedTime{wall(-20s), wall(-20s)}, wall(2h), now);
  CHECK(agree(2h, {}) == errors(-20s, 2h));
}

TEST_CASE_METHOD(Clocks, "a member whose clock is behind does not come to believe it as the others go one by one") {
  agree(-2h, {0s});
  now += 10s;
  CHECK(agree(-2h, {}) == errors(-2h, 0s));
  clocks = MemberClocks(clocks.last_agreed(now), wall(-2h), now);
  CHECK(agree(-2h, {}) == errors(-2h, 0s));
}

TEST_CASE_METHOD(Clocks, "a cluster of one has only its own clock") {
  agree(0s, {}, false);
  CHECK(agree(2h, {}, false) == errors(2h, 2h));
}

}  // namespace
}  // namespace kindred
