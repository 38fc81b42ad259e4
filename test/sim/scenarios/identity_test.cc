#include <catch2/catch.hpp>

#include "node/view/addresses.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

constexpr Duration kLongEnough = 10s;

bool has_note(Scenario& s, Machine& machine, const std::string& words) {
  const std::vector<std::string> notes = must(s.await(machine, asking_status())).notes;
  return std::ranges::any_of(notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

// Not started yet. They have a --members of their own.
std::vector<Machine*> copy_all(Scenario& s) {
  std::vector<Machine*> copies;
  std::vector<Founder> list;
  for (Machine* original : s.cluster.machines()) {
    copies.push_back(&s.cluster.copy_of(*original, original->name() + "-copy:8187"));
    list.push_back({original->name(), copies.back()->address()});
  }
  for (Machine* copy : copies) copy->options().founders = list;
  return copies;
}

TEST_CASE("a copy of a running member gets no place, even when the original restarts") {
  Scenario s;
  s.fill({kKey});
  Machine& copy = s.cluster.copy_of(s.cluster[0], "copy:8187");
  // The others then have to tell it.
  if (GENERATE(false, true)) s.network().cut(copy.address(), s.cluster[0].address());
  s.bring_up({&copy});
  s.run_for(kLongEnough);
  CHECK_FALSE(s.try_put(copy, kKey, "from the copy").ok());
  CHECK(has_note(s, copy, "is a copy"));
  CHECK(has_note(s, s.cluster[1], "second process at copy:8187"));

  s.take_down({&s.cluster[0], &copy});
  s.bring_up({&copy});
  s.run_for(kLongEnough);
  CHECK_FALSE(view_of(copy).ready());
  s.bring_up({&s.cluster[0]});
  CHECK(s.cluster.united());
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{"key"});
}

TEST_CASE("the folder that a member moved away from does not take its place back") {
  Scenario s;
  Machine& left_behind = s.cluster[0];
  s.take_down({&left_behind}, Stop::clean);
  Machine& moved = s.cluster.copy_of(left_behind, "moved:8187");
  s.bring_up({&moved});
  s.run_for(kLongEnough);
  s.put(moved, kKey, "first", {}, kToEveryOwner);

  s.bring_up({&left_behind});
  CHECK_FALSE(s.try_put(left_behind, kKey, "from the old folder").ok());
  CHECK(values(s.get(moved, kKey, kFromEveryOwner)) == Values{"first"});
}

TEST_CASE("copies of a whole cluster change nothing in it, whichever originals are stopped") {
  Scenario s;
  s.fill({kKey});
  const std::vector<Machine*> copies = copy_all(s);
  std::vector<Machine*> stopped = s.cluster.machines();
  stopped.resize(GENERATE(0U, 1U, 2U, 3U));
  s.take_down(stopped);
  s.bring_up(copies);
  s.run_for(kLongEnough);
  for (Machine* copy : copies) CHECK(s.try_put(*copy, kKey, "from a copy").ok() == (stopped.size() == 3));

  s.take_down(copies);  // So that they no longer know where their originals were.
  s.bring_up(copies);
  s.bring_up(stopped);
  s.run_for(kLongEnough);
  CHECK(s.cluster.united());
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{"key"});
}

TEST_CASE("a copy that has run without its original is not taken for it by the others") {
  Scenario s;
  s.fill({kKey});
  Machine& copy = *copy_all(s).front();
  s.take_down(s.cluster.machines());
  s.bring_up({&copy});
  s.run_for(kLongEnough);
  s.put(copy, kKey, "from the copy");
  s.bring_up({&s.cluster[1], &s.cluster[2]});
  s.run_for(kLongEnough);
  CHECK(view_of(s.cluster[1]).up.size() == 2);
  CHECK(values(s.get(s.cluster[1], kKey)) == Values{"key"});
  CHECK(has_note(s, s.cluster[1], "copied data folder"));
}

TEST_CASE("all members move at once with their own disks") {
  Scenario s;
  s.fill({kKey});
  s.take_down(s.cluster.machines(), Stop::clean);
  std::vector<Founder> list;
  for (Machine* member : s.cluster.machines()) {
    member->options().peer_address = member->name() + ":9999";
    list.push_back({member->name(), member->address()});
  }
  for (Machine* member : s.cluster.machines()) member->options().founders = list;
  s.bring_up(s.cluster.machines());
  s.run_for(3s);
  CHECK(s.cluster.united());
  CHECK(must(s.await(s.cluster[0], asking_status())).notes.empty());
}

TEST_CASE("a newcomer with a member's name takes its place only when an operator says so") {
  Scenario s;
  s.fill({kKey});
  Machine& member = s.cluster[0];
  const NodeId id = view_of(member).self;
  Machine& namesake = s.cluster.add_outsider(member.name(), "newcomer:8187");
  namesake.options().join = s.cluster[1].address();
  s.bring_up({&namesake});
  const MembershipChange replace{MembershipChange::Kind::replace, member.name(), member.name()};
  CHECK_FALSE(s.await(s.cluster[1], staging(replace)).ok());
  s.take_down({&member});
  s.run_for(kLongEnough);
  CHECK(must(s.await(s.cluster[1], committing())).changes.empty());
  CHECK(s.cluster.config().member(id) != nullptr);

  must(s.await(s.cluster[1], staging(replace)));
  s.commit(s.cluster[1]);
  s.wait_until("it has the key", [&] { return values(copy_on(namesake, kKey)) == Values{"key"}; });
}

TEST_CASE("a wiped member gets its place although a newcomer has its name too") {
  Scenario s;
  s.fill({kKey});
  Machine& namesake = s.cluster.add_outsider(s.cluster[0].name(), GENERATE("a:8187", "z:8187"));
  namesake.options().join = s.cluster[1].address();
  s.take_down({&s.cluster[0]});
  s.cluster[0].disk().wipe();
  s.bring_up({&namesake, &s.cluster[0]});
  s.rest();
  CHECK(values(copy_on(s.cluster[0], kKey)) == Values{"key"});
  CHECK_FALSE(view_of(namesake).ready());
}

TEST_CASE("a new node at a stopped member's address founds its own cluster, and never asks to join") {
  Scenario s;
  s.fill({kKey});
  s.take_down({&s.cluster[2]});
  Machine& other = s.cluster.add_outsider(GENERATE("n1", "other"), s.cluster[2].address());
  must(other.start());
  for (int looks = 0; looks < 30; ++looks) {
    s.run_for(100ms);
    REQUIRE(must(s.await(s.cluster[0], committing())).changes.empty());
  }
  REQUIRE(view_of(other).ready());
  CHECK(view_of(other).config->members.size() == 1);
  CHECK(copy_on(other, kKey).siblings.empty());
  CHECK(has_note(s, s.cluster[0], "That is the address of n3"));
}

}  // namespace
}  // namespace kindred::sim
