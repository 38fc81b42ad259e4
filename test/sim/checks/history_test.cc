#include "test/sim/checks/history.h"

#include <catch2/catch.hpp>

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;
using Kind = History::Kind;

struct Model {
  Object write(Kind kind, const Object& shown, bool acknowledged) {
    const History::WriteId id = history.begin(key, kind, shown, 1s);
    if (acknowledged) history.acknowledge(id, 2);
    Object stored{.clock = shown.clock, .siblings = {{.kind = Sibling::kind_of(kind == Kind::tombstone)}}};
    stored.clock.add({ActorId{id + 1}, 1});
    if (kind != Kind::tombstone) stored.siblings.front().content = History::content_for(id);
    return stored;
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

TEST_CASE_METHOD(Model, "the model knows what a tombstone replaced, and that there is one for each delete") {
  const Object first = write(Kind::value, {}, false);
  Object tombstone = write(Kind::tombstone, first, false);
  write(Kind::value, tombstone, true);
  CHECK_THROWS_WITH(history.check_final(key, first), Catch::Contains("write 0 is back"));
  CHECK_NOTHROW(history.check_genuine(key, tombstone));
  tombstone.siblings.push_back({.kind = Sibling::Kind::tombstone});
  CHECK_THROWS_WITH(history.check_genuine(key, tombstone), Catch::Contains("applied twice"));
}

TEST_CASE_METHOD(Model, "the model wants a delete with no context to replace what a majority had acknowledged") {
  const Object first = write(Kind::value, {}, true);
  scheduler.run_for(1ms);
  const Object tombstone = write(Kind::tombstone, {}, true);
  history.replace_acknowledged(1, 1);
  CHECK_NOTHROW(history.check_final(key, tombstone));
  CHECK_THROWS_WITH(history.check_final(key, first), Catch::Contains("write 0 is back"));
  scheduler.run_for(1ms);
  write(Kind::value, {}, true);
  CHECK_THROWS_WITH(history.check_final(key, tombstone), Catch::Contains("write 2 is lost"));
}

TEST_CASE_METHOD(Model, "the model wants a value to last until it expires") {
  write(Kind::expiring, {}, true);
  CHECK_THROWS_WITH(history.check_final(key, {}), Catch::Contains("write 0 is lost"));
  scheduler.run_for(1s);
  CHECK_NOTHROW(history.check_final(key, {}));
}

TEST_CASE("a value of any size names its write") {
  CHECK(History::content_for(48, 1).value == "48 ");
  CHECK(History::content_for(48, 6).value == "48 xxx");
}

}  // namespace
}  // namespace kindred::sim
