#include "node/service/lineage.h"

#include <array>
#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "chat/kinds.h"
#include "chat/roster.h"
#include "node/service/documents.h"

namespace kindred {
namespace {

using Names = std::set<std::string>;

// What a client was shown.
struct RosterRead {
  VectorClock context;
  chat::Document document;

  [[nodiscard]] Names names() const {
    Names all;
    for (const auto& [id, entry] : document.entries) all.insert(id);
    return all;
  }
};

struct RosterReplica {
  [[nodiscard]] RosterRead read() const {
    Object shown = object;
    hide_erased_parts(shown);
    RosterRead read{shown.clock};
    for (const Sibling& sibling : shown.siblings) {
      if (!sibling.is_deleted()) read.document.merge(*chat::decode(chat::kRosterFormat, sibling.content.value));
    }
    return read;
  }

  void add(RosterRead read, const std::string& name) {
    read.document.add(name, chat::kDawn);
    write(read.context, {.content = *chat::content_of(chat::kRosterFormat, read.document),
                         .parts = parts_of(chat::kRosterFormat, read.document)});
  }

  void erase(const RosterRead& read) { write(read.context, {.deleted = true}); }

  void write(const VectorClock& context, Draft draft) {
    const Put put{.context = context, .drafts = {std::move(draft)}, .document_kind = "roster"};
    REQUIRE(apply({}, put, {actor, counter, now, limits, now, kChatDocumentRules}, object).ok());
  }

  ActorId actor{1};
  std::uint64_t counter = 0;
  WallTime now{std::chrono::hours(1)};
  Limits limits{.max_siblings = 8};
  Object object;
};

TEST_CASE("a write that was read before a delete brings back nothing that the delete saw") {
  RosterReplica replica;
  replica.add({}, "old");
  const RosterRead before = replica.read();
  replica.erase(before);
  const bool recreated = GENERATE(false, true);
  if (recreated) replica.add({}, "fresh");
  replica.add(before, "late");
  CHECK(replica.read().names() == (recreated ? Names{"fresh", "late"} : Names{"late"}));
}

TEST_CASE("a deleted document can be stored again as it was") {
  RosterReplica replica;
  replica.add({}, "old");
  const RosterRead before = replica.read();
  replica.add(before, "other");
  replica.erase(before);
  replica.add(GENERATE(false, true) ? replica.read() : RosterRead{}, "old");
  CHECK(replica.read().names() == Names{"old", "other"});
}

TEST_CASE("a document can be stored again through a replica that has missed its delete") {
  RosterReplica current;
  current.add({}, "old");
  RosterReplica behind{.actor = ActorId{2}, .object = current.object};
  current.erase(current.read());
  behind.add(current.read(), "old");
  current.object.merge(behind.object);
  CHECK(current.read().names() == Names{"old"});
}

TEST_CASE("a document that was stored without a lineage is deleted like any other") {
  RosterReplica first;
  first.add({}, "old");
  first.object.siblings.front().lineage.clear();
  RosterReplica second{.actor = ActorId{2}, .object = first.object};
  first.erase(first.read());
  second.add(second.read(), "new");
  first.object.merge(second.object);
  CHECK(first.read().names() == Names{"new"});
}

TEST_CASE("a document forgets its deleted parts after a while") {
  RosterReplica replica;
  replica.add({}, "old");
  replica.erase(replica.read());
  replica.now += std::chrono::hours(2);
  replica.add({}, "new");
  CHECK(Lineage::of(replica.object.siblings.front(), chat::kRosterFormat).deleted.empty());
}

TEST_CASE("a roster ends with exactly the contacts that no delete saw") {
  std::mt19937 random(GENERATE(range(1U, 101U)));
  std::array<RosterReplica, 3> replicas{{{ActorId{1}}, {ActorId{2}}, {ActorId{3}}}};
  std::array<std::vector<RosterRead>, 3> reads{{{{}}, {{}}, {{}}}};
  Names expected;
  for (int step = 0; step < 60; ++step) {
    const std::size_t index = random() % 3;
    RosterReplica& replica = replicas.at(index);
    std::vector<RosterRead>& earlier = reads.at(index);
    earlier.push_back(replica.read());
    const RosterRead& read = random() % 2 == 0 ? earlier.back() : earlier[random() % earlier.size()];
    const auto choice = random() % 10;
    if (choice < 6) {
      replica.add(choice < 3 ? read : RosterRead{}, *expected.insert(std::to_string(step)).first);
    } else if (choice < 9) {
      replica.object.merge(replicas.at(random() % 3).object);
    } else if (!read.context.latest.empty()) {
      replica.limits.max_siblings += 1;
      replica.erase(read);
      for (const std::string& name : read.names()) expected.erase(name);
    }
  }
  for (const RosterReplica& other : replicas) replicas[0].object.merge(other.object);
  CHECK(replicas[0].read().names() == expected);
}

}  // namespace
}  // namespace kindred
