#include <catch2/catch.hpp>
#include <memory>

#include "api/request_memory.h"
#include "api/security/login_limiter.h"

namespace kindred {
namespace {

TEST_CASE("when the pool is empty one request overdraws it, and the others wait in turn") {
  RequestMemory pool(100);
  std::string granted;
  const auto share = [&] { return std::make_unique<RequestMemory::Share>(pool); };
  auto filler = share();
  auto overdrawer = share();
  auto quitter = share();
  auto large = share();
  auto small = share();
  CHECK(filler->grow_to(90, {}));
  CHECK(overdrawer->grow_to(1000, {}));
  CHECK_FALSE(overdrawer->keeps_others_waiting());
  CHECK_FALSE(quitter->grow_to(20, [&] { granted += 'q'; }));
  CHECK_FALSE(large->grow_to(500, [&] { granted += 'l'; }));
  CHECK_FALSE(small->grow_to(5, [&] { granted += 's'; }));
  CHECK(overdrawer->grow_to(2000, {}));
  CHECK(overdrawer->keeps_others_waiting());

  quitter.reset();
  CHECK(granted.empty());
  overdrawer.reset();
  CHECK(granted == "ls");
  CHECK(large->grow_to(5000, {}));

  filler.reset();
  small.reset();
  auto whole = share();
  CHECK(whole->grow_to(100, {}));
  CHECK_FALSE(share()->grow_to(1, [] {}));
}

TEST_CASE("a guesser gets a burst and then a trickle, whatever other names it tries meanwhile") {
  LoginLimiter limiter;
  const LoginLimiter::Client guesser{"10.0.0.1", "ann"};
  const Instant start;
  for (int i = 0; i < LoginLimiter::kBurst; ++i) {
    CHECK(limiter.allows(guesser, start));
    limiter.count(guesser, true, start);
  }
  for (int i = 0; i < 20'000; ++i) limiter.count({"10.0.0.1", std::to_string(i)}, false, start);
  CHECK(limiter.size() <= 10'000);
  CHECK_FALSE(limiter.allows(guesser, start));
  CHECK(limiter.allows({"10.0.0.2", "ann"}, start));
  CHECK(limiter.allows({"10.0.0.1", "bob"}, start));

  const Instant later = start + LoginLimiter::kInterval;
  CHECK(limiter.allows(guesser, later));
  limiter.count(guesser, true, later);
  CHECK_FALSE(limiter.allows(guesser, later));
  CHECK(limiter.size() == 1);
}

}  // namespace
}  // namespace kindred
