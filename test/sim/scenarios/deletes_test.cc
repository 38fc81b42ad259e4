#include <catch2/catch.hpp>

#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

void check_gone(Scenario& s, const ObjectKey& key) {
  s.drain();
  for (Machine* member : s.cluster.members()) {
    CHECK(copy_on(*member, key).siblings.empty());
    CHECK(values(s.get(*member, key)).empty());
  }
}

TEST_CASE("a tombstone stays for the grace period and then goes unaided") {
  Scenario s;
  s.fill({kKey});
  s.erase(s.cluster[0], kKey);
  s.run_for(s.cluster.spec().options.tombstone_grace - 100ms);
  for (Machine* member : s.cluster.members()) CHECK(copy_on(*member, kKey).siblings.size() == 1);
  check_gone(s, kKey);
}

TEST_CASE("an old copy on an owner that was away does not undo a delete") {
  Scenario s({.founders = 4});
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  s.take_down({owners[2]});
  s.erase(*owners[0], kKey);
  s.run_for(kLongAbsence);
  s.bring_up({owners[2]});
  check_gone(s, kKey);
}

TEST_CASE("an old copy on a stand-in that was away does not undo a delete") {
  Scenario s({.founders = 4});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  Machine& stand_in = *s.cluster.non_owners(kKey).front();
  s.take_down({owners[2]});
  s.put(*owners[0], kKey, "old", {}, {.w = 3});
  REQUIRE(values(copy_on(stand_in, kKey)) == Values{"old"});

  const bool stopped = GENERATE(true, false);
  stopped ? s.take_down({&stand_in}) : s.isolate({&stand_in});
  s.bring_up({owners[2]});
  s.erase(*owners[0], kKey);
  s.run_for(kLongAbsence);
  stopped ? s.bring_up({&stand_in}) : s.reconnect();
  check_gone(s, kKey);
}

TEST_CASE("an old copy on a stand-in that cannot reach one owner does not undo a delete") {
  Scenario s({.founders = 4});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  Machine& stand_in = *s.cluster.non_owners(kKey).front();
  Machine& absent = *owners[GENERATE(0, 1, 2)];
  s.take_down({&absent});
  s.put(stand_in, kKey, "old", {}, {.w = 3});
  s.network().cut(stand_in.address(), absent.address());
  s.bring_up({&absent});
  s.erase(absent, kKey);
  s.run_for(kLongAbsence);
  s.reconnect();
  check_gone(s, kKey);
}

TEST_CASE("an old copy on a former owner does not undo a delete") {
  Scenario s;
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  s.cluster[0].ask(setting_property(kKey.bucket, "n_val", "2"), [](const Status&) {});
  REQUIRE(s.scheduler().run_until([&] { return !s.owns(*owners[2], kKey); }, 60s));
  s.take_down({owners[2]});
  s.erase(*owners[0], kKey);
  s.run_for(kLongAbsence);
  s.bring_up({owners[2]});
  check_gone(s, kKey);
}

TEST_CASE("a frame that arrives after the tombstone has gone does not undo a delete") {
  Scenario s;
  s.network().weather().echo_percent = 100;
  s.put(s.cluster[0], kKey, "old", {}, kToEveryOwner);
  s.network().weather() = {};
  s.erase(s.cluster[0], kKey);
  s.drain();
  s.network().release_echoes();
  s.run_for(1s);
  check_gone(s, kKey);
}

TEST_CASE("a node that was frozen with a write in its hands does not undo a delete") {
  Scenario s({.founders = 4});
  Machine& frozen = *s.cluster.non_owners(kKey).front();
  Machine& owner = *s.cluster.owners(kKey).front();
  s.fill({kKey});
  frozen.ask(reading(kKey, kFromEveryOwner), [](const Result<Object>&) {});
  s.run_for(GENERATE(100us, 400us, 700us));
  frozen.pause();
  s.erase(owner, kKey);
  s.run_for(kLongAbsence);
  frozen.resume();
  check_gone(s, kKey);
}

TEST_CASE("a store that is rolled back to before a removed tombstone is set aside") {
  Scenario s;
  s.fill({kKey, some_keys(1)[0]});
  Machine& node = s.cluster[GENERATE(0, 1, 2)];
  const Disk::Image before = node.disk().image();
  s.erase(s.cluster[0], kKey);
  s.drain();

  s.take_down({&node});
  node.disk().restore(before);
  s.bring_up({&node});
  s.run_for(10s);
  check_gone(s, kKey);
  CHECK(values(copy_on(node, some_keys(1)[0])) == Values{"key0"});
}

TEST_CASE("a store that is rolled back at any stage of a tombstone's removal does not undo the delete") {
  Scenario s({.options = without_repair()});
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  const Disk::Image before = owners[1]->disk().image();
  s.erase(*owners[0], kKey);
  s.run_for(GENERATE(2s, 7s, 12s));

  owners[1]->stop(Stop::kill);
  owners[1]->disk().restore(before);
  s.bring_up({owners[1]});
  s.run_for(kLongAbsence);
  must(s.await(*owners[0], repairing()));
  check_gone(s, kKey);
}

TEST_CASE("a rollback is noticed even if every node has restarted since the tombstone went") {
  Scenario s;
  s.fill({kKey});
  const Disk::Image before = s.cluster[1].disk().image();
  s.erase(s.cluster[0], kKey);
  s.drain();

  s.take_down(s.cluster.machines(), Stop::power_cut);
  s.cluster[1].disk().restore(before);
  s.bring_up({&s.cluster[1]});
  // Writes move its store on, which must not hide that it went back.
  for (const ObjectKey& key : some_keys(200)) s.put(s.cluster[1], key, "meanwhile");
  s.bring_up(s.cluster.machines());
  s.run_for(10s);
  check_gone(s, kKey);
}

TEST_CASE("a removed member that comes back brings no deleted key with it") {
  Scenario s({.founders = 4});
  s.fill({kKey});
  Machine& removed = *s.cluster.owners(kKey).back();
  Machine& other = *s.cluster.owners(kKey).front();
  s.take_down({&removed});
  s.stage(other, MembershipChange::Kind::remove, removed);
  s.commit(other);
  s.erase(other, kKey);
  s.drain();

  s.bring_up({&removed});
  s.run_for(10s);
  check_gone(s, kKey);

  removed.stop(Stop::clean);
  removed.options().founders.clear();
  removed.options().join = other.address();
  s.bring_up({&removed});
  s.commit(other);
  check_gone(s, kKey);
  CHECK(s.cluster.members().size() == 4);
}

TEST_CASE("a tombstone parked on a stopped stand-in does not delete the key's new value") {
  Scenario s({.founders = 4});
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  Machine& stand_in = *s.cluster.non_owners(kKey).front();
  s.take_down({owners[2]});
  s.erase(*owners[0], kKey);
  s.run_for(100ms);
  REQUIRE(copy_on(stand_in, kKey).siblings.size() == 1);

  s.take_down({&stand_in});
  s.bring_up({owners[2]});
  s.run_for(kLongAbsence);
  s.put(*owners[0], kKey, "new");
  s.bring_up({&stand_in});
  s.drain();
  const Object read = s.get(stand_in, kKey, kFromEveryOwner);
  CHECK(values(read) == Values{"new"});
  CHECK(read.siblings.size() == 1);
}

TEST_CASE("a value that has expired goes as a tombstone does, and what it replaced stays gone") {
  Scenario s;
  s.fill({kKey});
  s.take_down({&s.cluster[2]});
  const std::string context = must(s.await(s.cluster[0], getting({kKey}))).object.context;
  must(s.await(
      s.cluster[0],
      putting(
          {.bucket = kKey.bucket, .key = kKey.name, .context = context, .content = {.value = "brief"}, .ttl = 1s})));
  s.run_for(kLongAbsence);
  s.bring_up({&s.cluster[2]});
  check_gone(s, kKey);
}

TEST_CASE("one clock that is far ahead removes no value before it expires") {
  Scenario s;
  must(s.await(s.cluster[0],
               putting({.bucket = kKey.bucket, .key = kKey.name, .content = {.value = "lasting"}, .ttl = 1h})));
  Machine& ahead = s.cluster[GENERATE(0, 1, 2)];
  ahead.hardware().clock_error = 24h;
  s.run_for(kLongAbsence);
  ahead.hardware().clock_error = {};
  s.drain();
  CHECK(values(s.get(ahead, kKey)) == Values{"lasting"});
}

}  // namespace
}  // namespace kindred::sim
