// What becomes of a store that was set aside, and of keys whose owners have all lost their data.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "node/salvage/commands.h"
#include "node/shard.h"
#include "node/store/store.h"
#include "test/sim/scenarios/scenario.h"
#include "test/sim/world/links.h"

namespace kindred::sim {
namespace {

const ObjectKey kWrittenAlone{.bucket = kKey.bucket, .name = "written alone"};

// Replication keeps the records of removed tombstones, as it does on every real node.
ClusterSpec with_removal_records(std::size_t founders) {
  return linkable({.founders = founders, .options = without_repair()});
}

template <typename T>
T command(Scenario& s, Machine& via, std::function<Async<T>(ShardContext&)> run) {
  return must(
      s.await<T>(via, [run](Node&, Shard& shard, Callback<T> done) { run(shard.context()).then(std::move(done)); }));
}

std::uint64_t resolve_all(Scenario& s, Resolution resolution) {
  const auto run = [resolution](ShardContext& shard) { return resolve_quarantine(shard, {}, resolution); };
  return command<ResolvedCopies>(s, s.cluster[0], run).copies;
}

std::uint64_t quarantined_copies(Scenario& s) {
  std::uint64_t count = 0;
  for (const MemberStatus& node : status_of(s, s.cluster).nodes) count += node.figures.salvage.quarantined;
  return count;
}

bool reports_loss(Scenario& s) {
  const auto has_loss = [](const MemberStatus& node) { return !node.figures.possibly_lost.empty(); };
  return std::ranges::any_of(status_of(s, s.cluster).nodes, has_loss);
}

bool may_be_lost(Scenario& s, const ObjectKey& key) {
  const Result<Object> read = s.try_get(*s.cluster.members().back(), key);
  return !read && read.error().message.find("accept-loss") != std::string::npos;
}

// Waits until the machines, which are starting afresh, have their places and nothing is pending.
void rest_after_replacement(Scenario& s) {
  s.run_for(10s);
  s.rest();
}

// Leaves `node` running alone on a disk that holds kKey, which the cluster has deleted without trace, and a new write.
void roll_back_and_write_alone(Scenario& s, Machine& node) {
  s.fill({kKey});
  const Disk::Image before = node.disk().image();
  s.erase(s.cluster[0], kKey);
  s.drain();
  s.take_down(s.cluster.machines());
  node.disk().restore(before);
  s.bring_up({&node});
  s.put(node, kWrittenAlone, "acknowledged");
}

// As a rebuild does that is not exact. The store is then set aside at the next start.
void doubt(Scenario& s, Machine& node, const ArcSet& arcs) {
  must(s.await<Ok>(node, [&arcs](Node&, Shard& shard, Callback<Ok> done) {
    shard.store()->change_state([&arcs](StoreState& state) { state.doubtful = arcs; });
    shard.store()->when_durable(Durability::fsynced, std::move(done));
  }));
}

void check_salvaged(Scenario& s) {
  CHECK(values(s.get(s.cluster[0], kWrittenAlone)) == Values{"acknowledged"});
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)).empty());
  CHECK(quarantined_copies(s) == 1);
}

std::vector<Disk::Image> wipe_and_restart(Scenario& s, const std::vector<Machine*>& machines) {
  s.take_down(machines);
  std::vector<Disk::Image> disks;
  for (Machine* machine : machines) {
    disks.push_back(machine->disk().image());
    machine->disk().wipe();
  }
  s.bring_up(machines);
  rest_after_replacement(s);
  return disks;
}

TEST_CASE("salvage keeps a rolled-back node's new write, and quarantines a deleted one until it is merged") {
  Scenario s(with_removal_records(3));
  roll_back_and_write_alone(s, s.cluster[1]);
  s.bring_up(s.cluster.machines());
  rest_after_replacement(s);
  check_salvaged(s);

  CHECK(resolve_all(s, Resolution::merge) == 1);
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{kKey.name});
  CHECK(quarantined_copies(s) == 0);
}

TEST_CASE("salvage loses nothing to a power cut at any point") {
  Scenario s(with_removal_records(3));
  Machine& node = s.cluster[1];
  roll_back_and_write_alone(s, node);
  const NodeId old_id = view_of(node).self;
  s.take_down({&node});
  s.bring_up({&s.cluster[0], &s.cluster[2]});
  must(node.start());
  s.wait_until("it has a new id", [&] { return node.running() && view_of(node).self != old_id; });
  node.stop_while_writing(Stop::power_cut, GENERATE(3, 10, 20, 40, 80, 160, 320));
  s.run_for(10s);
  node.stop(Stop::power_cut);
  s.bring_up({&node});
  rest_after_replacement(s);
  check_salvaged(s);
}

TEST_CASE("salvage of an earlier id's store waits for every member, and status says so") {
  Scenario s(with_removal_records(5));
  Machine& node = *s.cluster.owners(kKey).back();
  roll_back_and_write_alone(s, node);
  std::vector<Machine*> others = s.cluster.machines();
  std::erase(others, s.cluster.non_owners(kKey).back());
  s.bring_up(others);
  s.run_for(kLongAbsence);
  CHECK_THAT(fmt::format("{}", fmt::join(must(s.await(node, asking_status())).notes, " ")),
             Catch::Contains("is salvaging"));

  s.bring_up(s.cluster.machines());
  s.rest();
  check_salvaged(s);
}

TEST_CASE("salvage serves a damaged store's keys on a node that is alone, and does not hide a rollback by that") {
  Scenario s(linkable({.most_shards = 1, .options = without_repair()}));
  Machine& node = s.cluster[1];
  s.fill({kKey});
  ArcSet another_arc;
  another_arc.insert((s.cluster.config().arc_of(kKey) + 1) % kArcCount);
  doubt(s, node, another_arc);
  const Disk::Image damaged = node.disk().image();
  doubt(s, node, {});
  s.erase(s.cluster[0], kKey);
  s.drain();

  s.take_down(s.cluster.machines());
  node.disk().restore(damaged);
  s.bring_up({&node});
  s.run_for(5s);
  CHECK(s.total(&ShardCounters::stores_set_aside) == 1);
  CHECK(values(s.get(node, kKey)) == Values{kKey.name});
  s.bring_up(s.cluster.machines());
  rest_after_replacement(s);
  CHECK(values(s.get(node, kKey, kFromEveryOwner)).empty());
}

TEST_CASE("salvage removes an owner's old store only when the new one has its copies") {
  Scenario s(linkable({.most_shards = 1, .options = without_repair()}));
  Machine& node = s.cluster[1];
  std::vector<ObjectKey> keys;
  for (int number = 0; number < 8; ++number) keys.push_back({kKey.bucket, std::to_string(number)});
  s.fill(keys);
  doubt(s, node, ArcSet::all());
  s.take_down({&node});
  must(node.start());
  const auto obstacle = [&]() -> std::optional<std::string> {
    if (s.total(&ShardCounters::stores_salvaged) == 0) return "the old store is still there";
    return std::nullopt;
  };
  s.wait(obstacle, 1ms);
  for (const ObjectKey& key : keys) CHECK(values(copy_on(node, key)) == Values{key.name});
}

TEST_CASE("salvage starts again if the old store's index is damaged while it is open") {
  Scenario s(linkable({.most_shards = 1, .options = without_repair()}));
  Machine& node = s.cluster[1];
  s.take_down({&s.cluster[0], &s.cluster[2]});
  s.put(node, kWrittenAlone, "acknowledged");
  doubt(s, node, ArcSet::all());
  s.run_for(5s);
  s.take_down({&node});
  s.bring_up({&node});
  s.run_for(5s);
  for (const std::string& table : node.disk().files_ending(".ldb")) {
    if (table.find("/shard-0.1/") != std::string::npos) node.disk().flip_bit_at(table, 0);
  }
  s.bring_up(s.cluster.machines());
  s.rest();
  CHECK(s.total(&ShardCounters::stores_salvaged) == 1);
  CHECK(values(s.get(s.cluster[0], kWrittenAlone)) == Values{"acknowledged"});
}

TEST_CASE("salvage keeps a lone node going whose store is older than its records") {
  Scenario s(linkable({.founders = 1, .most_shards = 1}));
  Machine& node = s.cluster[0];
  const ObjectKey kept{.bucket = {.name = "nothing is deleted here"}, .name = "kept"};
  s.fill({kKey, kept});
  Disk::Image mixed = node.disk().image();
  s.erase(node, kKey);
  s.drain();
  s.take_down({&node}, Stop::clean);
  const auto is_record = [](const auto& file) { return file.first.find("/node.") != std::string::npos; };
  std::erase_if(mixed.files, is_record);
  for (const auto& file : node.disk().image().files) {
    if (is_record(file)) mixed.files.insert(file);
  }
  node.disk().restore(mixed);
  s.bring_up({&node});
  rest_after_replacement(s);
  CHECK(values(s.get(node, kept)) == Values{"kept"});
  CHECK(may_be_lost(s, kKey));
  CHECK(quarantined_copies(s) == 1);
}

TEST_CASE("salvage keeps a member from leaving with copies in its quarantine") {
  Scenario s(with_removal_records(4));
  std::vector<Machine*> owners = s.cluster.owners(kKey);
  std::erase(owners, &s.cluster[0]);
  roll_back_and_write_alone(s, *owners[0]);
  s.bring_up(s.cluster.machines());
  rest_after_replacement(s);
  s.stage(s.cluster[0], MembershipChange::Kind::leave, *owners[0]);
  s.commit(s.cluster[0]);
  s.run_for(kLongAbsence);
  CHECK(s.cluster.members().size() == 4);

  CHECK(resolve_all(s, Resolution::discard) == 1);
  s.rest();
  CHECK(s.cluster.members().size() == 3);
}

TEST_CASE("salvage ends a possible loss when a disk comes back, since no tombstone was removed meanwhile") {
  Scenario s(with_removal_records(5));
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  const ObjectKey deleted = Scenario::key_such_that([&](const ObjectKey& key) {
    return s.owns(*s.cluster.non_owners(kKey)[0], key) && s.owns(*s.cluster.non_owners(kKey)[1], key);
  });
  s.fill({deleted});
  const std::vector<Disk::Image> disks = wipe_and_restart(s, owners);
  CHECK(may_be_lost(s, kKey));
  s.erase(s.cluster[0], deleted);
  s.run_for(kLongAbsence);
  CHECK(s.total(&ShardCounters::tombstones_removed) == 0);

  s.take_down({owners[0]});
  owners[0]->disk().restore(disks[0]);
  s.bring_up({owners[0]});
  rest_after_replacement(s);
  CHECK_FALSE(reports_loss(s));
  CHECK(values(s.get(s.cluster[0], kKey, kFromEveryOwner)) == Values{kKey.name});
  s.drain();
  CHECK(values(s.get(s.cluster[0], deleted)).empty());
}

TEST_CASE("a possible loss of the only copy spares buckets with more copies") {
  Scenario s;
  const ObjectKey elsewhere{.bucket = {.name = "three copies"}, .name = "key"};
  s.set_copies(kKey.bucket, 1);
  s.fill({kKey, elsewhere});
  wipe_and_restart(s, s.cluster.owners(kKey));
  CHECK(may_be_lost(s, kKey));
  CHECK(values(s.get(s.cluster[0], elsewhere, kFromEveryOwner)) == Values{"key"});
  for (const ObjectKey& key : some_keys(20)) CHECK(values(s.get(s.cluster[0], {elsewhere.bucket, key.name})).empty());

  s.put(s.cluster[0], kKey, "again");
  CHECK(values(s.get(s.cluster[0], kKey)) == Values{"again"});
}

TEST_CASE("a possible loss follows its keys through a change of n_val and of owners, until it is accepted") {
  Scenario s({.founders = 4});
  s.set_copies(kKey.bucket, 1);
  s.fill({kKey});
  Machine& owner = *s.cluster.owners(kKey).front();
  wipe_and_restart(s, {&owner});
  s.set_copies(kKey.bucket, GENERATE(1, 2, 3));
  s.rest();
  CHECK(may_be_lost(s, kKey));
  s.stage(owner, MembershipChange::Kind::leave, owner);
  s.commit(owner);
  s.run_for(3min);
  s.rest();
  CHECK(may_be_lost(s, kKey));

  command<AcceptedLoss>(s, *s.cluster.members().front(), accept_loss);
  CHECK(values(s.get(*s.cluster.members().front(), kKey)).empty());
  CHECK_FALSE(reports_loss(s));
}

TEST_CASE("a possible loss that was accepted while an owner was down ends there too") {
  Scenario s({.founders = 5});
  s.fill({kKey});
  const std::vector<Machine*> owners = s.cluster.owners(kKey);
  wipe_and_restart(s, owners);
  s.take_down({owners[2]});
  CHECK(command<AcceptedLoss>(s, *owners[0], accept_loss).skipped == Values{owners[2]->name()});
  s.bring_up({owners[2]});
  s.run_for(10s);
  CHECK_FALSE(reports_loss(s));
}

TEST_CASE("a possible loss from a forced removal ends when that member joins again") {
  Scenario s({.founders = 4});
  s.set_copies(kKey.bucket, 1);
  s.fill({kKey});
  Machine& owner = *s.cluster.owners(kKey).front();
  Machine& other = *s.cluster.non_owners(kKey).front();
  s.take_down({&owner});
  s.stage(other, MembershipChange::Kind::remove, owner);
  must(s.await(other, committing(true)));
  rest_after_replacement(s);
  CHECK(may_be_lost(s, kKey));

  s.bring_up({&owner});
  s.run_for(10s);
  s.commit(other);
  rest_after_replacement(s);
  CHECK(values(s.get(other, kKey)) == Values{kKey.name});
  CHECK_FALSE(reports_loss(s));
}

}  // namespace
}  // namespace kindred::sim
