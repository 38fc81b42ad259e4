#include <catch2/catch.hpp>

#include "crdt/claim.h"
#include "mdc_repl/snapshot/json_lines.h"
#include "mdc_repl/snapshot/rewind.h"
#include "node/cluster/changes.h"
#include "node/shard.h"
#include "node/view/addresses.h"
#include "test/sim/scenarios/scenario.h"

namespace kindred::sim {
namespace {

// Starts a claim through each machine at once, and gives the values of those that won.
Values winners_of_race(Scenario& s, const ObjectKey& key, const std::vector<Machine*>& machines) {
  Values winners;
  std::size_t waiting = machines.size();
  for (std::size_t index = 0; index < machines.size(); ++index) {
    const std::string value = "claim" + std::to_string(index);
    machines[index]->ask(claiming(key, value), [&, value](const Result<PutReply>& reply) {
      --waiting;
      if (reply) winners.push_back(value);
    });
  }
  s.wait_until("every claim has an answer", [&] { return waiting == 0; });
  return winners;
}

void cut_both_ways(Scenario& s, const Machine& one, const Machine& other) {
  s.network().cut(one.address(), other.address());
  s.network().cut(other.address(), one.address());
}

TEST_CASE("claims: of many that race in a healthy cluster one wins, and the others leave no trace") {
  Scenario s({.founders = 5});
  std::vector<Machine*> machines;
  for (std::size_t index = 0; index < 50; ++index) machines.push_back(&s.cluster[index % 5]);
  const Values winners = winners_of_race(s, kKey, machines);
  REQUIRE(winners.size() == 1);
  const Object stored = s.get(s.cluster[0], kKey, kFromEveryOwner);
  CHECK(values(stored) == winners);
  CHECK(stored.siblings.size() == 1);
  CHECK(stored.clock.latest.size() == 1);
}

TEST_CASE("claims: one wins although the racers disagree about the first owner") {
  Scenario s;
  cut_both_ways(s, s.cluster[0], s.cluster[1]);
  s.let_peers_notice();
  std::map<std::string, Values> winners;
  for (const ObjectKey& key : some_keys(40)) {
    winners[key.name] = winners_of_race(s, key, {&s.cluster[0], &s.cluster[1]});
    REQUIRE(winners[key.name].size() == 1);
  }
  s.reconnect();
  s.rest();
  for (const ObjectKey& key : some_keys(40)) {
    const Object stored = s.get(s.cluster[0], key, kFromEveryOwner);
    CHECK(values(stored) == winners[key.name]);
    CHECK(stored.siblings.size() == 1);
  }
}

// The first owner is cut off at each moment of its claim in turn.
TEST_CASE("claims: one that is cut off half way never comes back beside the winner") {
  Scenario s;
  std::map<std::string, Values> winners;
  Duration delay{0};
  for (const ObjectKey& key : some_keys(24)) {
    const std::vector<Machine*> owners = s.cluster.owners(key);
    std::optional<bool> first_won;
    owners[0]->ask(claiming(key, "first"), [&](const Result<PutReply>& reply) { first_won = reply.ok(); });
    s.run_for(delay += 250us);
    s.isolate({owners[0]});
    const Result<PutReply> second = s.await(*owners[1], claiming(key, "second"));
    s.wait_until("the first claim has an answer", [&] { return first_won.has_value(); });
    REQUIRE_FALSE((*first_won && second.ok()));
    winners[key.name] = {second ? "second" : "first"};
    s.reconnect();
  }
  s.rest();
  for (const ObjectKey& key : some_keys(24))
    CHECK(values(s.get(s.cluster[0], key, kFromEveryOwner)) == winners[key.name]);
}

TEST_CASE("claims: one is refused without a majority of the owners, and stores nothing") {
  Scenario s({.founders = 5});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  s.take_down({owners[0], owners[1]});
  CHECK(s.await(*owners[2], claiming(kKey, "early")).error().code == ErrorCode::unavailable);
  s.bring_up({owners[1]});
  CHECK(s.await(*owners[2], claiming(kKey, "late")).ok());
  s.bring_up({owners[0]});
  s.rest();
  CHECK(values(s.get(*owners[0], kKey, kFromEveryOwner)) == Values{"late"});
}

TEST_CASE("claims: exactly one wins at each step of a move") {
  Scenario s;
  s.add_joiner();
  s.add_joiner();
  s.commit(s.cluster[0]);
  std::size_t races = 0;
  for (; s.cluster.config().phase != MovePhase::none; ++races) {
    const ObjectKey key{kKey.bucket, "name" + std::to_string(races)};
    REQUIRE(winners_of_race(s, key, s.cluster.machines()).size() == 1);
  }
  CHECK(races > 3);
}

TEST_CASE("claims: a put that keeps tombstones does not keep a failed claim's ballot") {
  Scenario s;
  const Object promise = promise_for(ballot_above({}, ActorId{7}), WallTime());
  must(s.await(s.cluster[0], writing({kKey, Absorb{promise}, {.w = 3}})));
  const Put put{.drafts = {{.content = {"message"}}}, .keep_tombstones = true};
  const WriteResult stored =
      must(s.await(s.cluster[0], writing({.key = kKey, .mutation = put, .return_object = true})));
  CHECK(stored.object.siblings.size() == 1);
  CHECK(stored.object.clock.covers(promise.clock));
}

// As a post that waited in a frozen node, and was meanwhile repeated elsewhere and deleted. It comes at each moment
// from before the delete until after it.
TEST_CASE("claims: one that keeps tombstones undoes no delete") {
  Scenario s;
  const Put deletion{.drafts = {{.deleted = true}}};
  Duration delay = -5ms;
  for (const ObjectKey& key : some_keys(60)) {
    const PutRequest claim{.bucket = key.bucket,
                           .key = key.name,
                           .content = {"message"},
                           .options = {.keep_siblings = true},
                           .conditions = Conditions::from_flags(true, false, ""),
                           .keep_tombstones = true};
    const auto post = [&] { s.cluster[0].ask(putting(claim), [](const Result<PutReply>&) {}); };
    const auto erase = [&] { s.cluster[1].ask(writing({key, deletion}), [](const Result<WriteResult>&) {}); };
    delay < 0ms ? post() : erase();
    s.run_for(std::chrono::abs(delay));
    delay < 0ms ? erase() : post();
    s.run_for(200ms);
    const Object stored = s.get(s.cluster[0], key, kFromEveryOwner);
    CHECK(holds_delete(stored));
    CHECK(values(stored) == Values{"message"});
    delay += 250us;
  }
}

TEST_CASE("claims: no ballot is cast until every member has said that it votes") {
  Scenario s;
  const auto is_voted_on = [&s](const std::string& name) {
    const PutReply won = must(s.await(s.cluster[0], claiming({kKey.bucket, name}, "value")));
    return ballot_of(won.object.siblings.front().dot).has_value();
  };
  Machine& released = s.cluster[2];
  const SettingChange as_released = announce_addresses(view_of(released).self, {released.address()});
  s.take_down({&released});
  const Request<Ok> announcing = [&](Node&, Shard& shard, Callback<Ok> done) {
    change_settings(shard.context(), {as_released}, std::move(done));
  };
  must(s.await(s.cluster[0], announcing));
  CHECK_FALSE(is_voted_on("during the upgrade"));
  s.bring_up({&released});
  s.wait_until("it has announced itself", [&] { return all_vote_on_claims(view_of(s.cluster[0])); });
  CHECK(is_voted_on("after it"));
}

TEST_CASE("claims: a ballot beside a value becomes no delete in a rewind or an unzipped export") {
  const WallTime now{1000s};
  Object object = promise_for(ballot_above({}, ActorId{7}), now);
  object.put({}, {{.dot = {ActorId{1}, 1}, .written = now, .content = {"message"}}});
  CHECK(snapshot::rewind({}, object, ActorId{2}, now)->siblings.size() == 1);
  CHECK(must(snapshot::parse_line(snapshot::to_line(kKey, object, true), {})).object.siblings.size() == 1);
}

TEST_CASE("claims: a name that was given up can be won again, and leaves nothing behind") {
  Scenario s;
  for (int round = 0; round < 3; ++round) {
    const Values winners = winners_of_race(s, kKey, s.cluster.machines());
    REQUIRE(winners.size() == 1);
    CHECK(values(s.get(s.cluster[1], kKey)) == winners);
    s.erase(s.cluster[2], kKey);
  }
  s.drain();
  CHECK(s.get(s.cluster[0], kKey, kFromEveryOwner).siblings.empty());
}

}  // namespace
}  // namespace kindred::sim
