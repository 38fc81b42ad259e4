#include "test/sim/checks/history.h"

#include <catch2/catch.hpp>

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;
using Kind = History::Kind;

struct Model {
  Object write(Kind kind, const Object& shown, bool acknowledged) {
    const History::WriteId id = history.begin(key, kind, shown);
    if (acknowledged) history.acknowledge(id, 2);
    return {.siblings = {{.deleted = kind == Kind::tombstone, .content = History::content_for(id)}}};
  }

  ObjectKey key;
  Scheduler scheduler{1, false};
  History history{scheduler, 1s};
};

TEST_CASE_METHOD(Model, "the model wants an acknowledged write, or a write by someone who saw it") {
  const Object first = write(Kind::value, {}, true);
  const Object heir = write(Kind::value, first, false);
  const Object rival = write(Kind::value, {}, false);
  CHECK_NOTHROW(history.check_final(key, first));
  CHECK_NOTHROW(history.check_final(key, heir));
  CHECK_THROWS_WITH(history.check_final(key, rival), Catch::Contains("write 0 is lost"));
  CHECK_THROWS_WITH(history.check_final(key, {}), Catch::Contains("write 0 is lost"));
}

TEST_CASE_METHOD(Model, "the model wants nothing back that an acknowledged delete replaced, even at second hand") {
  const Object first = write(Kind::value, {}, false);
  write(Kind::tombstone, write(Kind::value, first, true), true);
  scheduler.run_for(1s);
  CHECK_NOTHROW(history.check_final(key, {}));
  CHECK_THROWS_WITH(history.check_final(key, first), Catch::Contains("write 0 is back"));
}

TEST_CASE_METHOD(Model, "the model wants a read to show what one of the owners that it heard had acknowledged") {
  write(Kind::value, {}, true);
  CHECK_NOTHROW(history.check_read(key, {}, 0s, 1));
  CHECK_NOTHROW(history.check_read(key, {}, 1us, 2));
  CHECK_THROWS_WITH(history.check_read(key, {}, 1us, 1), Catch::Contains("lost"));
}

TEST_CASE("a value of any size names its write") {
  CHECK(History::content_for(48, 1).value == "48 ");
  CHECK(History::content_for(48, 6).value == "48 xxx");
}

}  // namespace
}  // namespace kindred::sim
