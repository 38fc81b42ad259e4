#include "test/sim/scenarios/scenario.h"

#include <algorithm>
#include <cstdlib>

#include "node/shard.h"
#include "proto/context.h"

namespace kindred::sim {
namespace {

constexpr Duration kTimeout = 5s;

std::uint64_t chosen_seed() {
  const char* text = std::getenv("KINDRED_SIM_SEED");
  return text != nullptr ? std::stoull(text) : 1;
}

ObjectKey numbered_key(std::size_t number) { return {.bucket = kKey.bucket, .name = "key" + std::to_string(number)}; }

RequestOptions with_siblings(RequestOptions options) {
  options.keep_siblings = true;
  options.timeout = kTimeout;
  return options;
}

template <typename Reply>
Request<Object> giving_object(const ObjectKey& key, Request<Reply> request) {
  return [=](Node& node, Shard& shard, const Callback<Object>& done) {
    request(node, shard,
            [=](Result<Reply> reply) { reply ? done(as_object(key, std::move(reply->object))) : done(reply.error()); });
  };
}

}  // namespace

Values values(const Object& object) {
  Values found;
  for (const Sibling& sibling : object.siblings) {
    if (!sibling.is_deleted()) found.push_back(sibling.content.value);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<ObjectKey> some_keys(std::size_t count) {
  std::vector<ObjectKey> keys;
  while (keys.size() < count) keys.push_back(numbered_key(keys.size()));
  return keys;
}

NodeOptions without_repair(NodeOptions options) {
  options.repair_interval = 1000h;
  return options;
}

Request<Object> reading(const ObjectKey& key, RequestOptions options) {
  return giving_object(key, getting({.key = key, .options = with_siblings(options)}));
}

Request<Object> putting(const ObjectKey& key, const std::string& value, const VectorClock& context,
                        RequestOptions options) {
  return giving_object(key, putting({.bucket = key.bucket,
                                     .key = key.name,
                                     .context = encode_context(key, context),
                                     .content = {.value = value},
                                     .options = with_siblings(options),
                                     .return_object = true}));
}

Scenario::Scenario(ClusterSpec spec)
    : World(chosen_seed(), std::getenv("KINDRED_SIM_LOG") != nullptr), cluster(add_cluster(std::move(spec))) {}

Result<Object> Scenario::try_put(Machine& via, const ObjectKey& key, const std::string& value,
                                 const VectorClock& context, RequestOptions options) {
  return await(via, putting(key, value, context, options), random().next());
}

Object Scenario::put(Machine& via, const ObjectKey& key, const std::string& value, const VectorClock& context,
                     RequestOptions options) {
  return must(try_put(via, key, value, context, options));
}

Result<Object> Scenario::try_get(Machine& via, const ObjectKey& key, RequestOptions options) {
  return await(via, reading(key, options), random().next());
}

Object Scenario::get(Machine& via, const ObjectKey& key, RequestOptions options) {
  return must(try_get(via, key, options));
}

void Scenario::erase(Machine& via, const ObjectKey& key) {
  must(await(
      via, deleting({.key = key, .context = encode_context(key, get(via, key).clock), .options = with_siblings({})})));
}

void Scenario::fill(const std::vector<ObjectKey>& keys) {
  const std::vector<Machine*> members = cluster.members();
  for (const ObjectKey& key : keys) put(*random().pick(members), key, key.name);
  rest();
}

void Scenario::let_peers_notice() { run_for(cluster.spec().options.heartbeat_interval * 7); }

void Scenario::take_down(const std::vector<Machine*>& machines, Stop how) {
  for (Machine* machine : machines) machine->stop(how);
  let_peers_notice();
}

void Scenario::bring_up(const std::vector<Machine*>& machines) {
  for (Machine* machine : machines) must(machine->start());
  let_peers_notice();
}

// Rest takes the rows to LevelDB, and opening that turns its log into a table.
void Scenario::move_rows_to_tables() {
  // The first start flushes what it has replayed, and the second leaves the caches empty.
  for (int starts = 0; starts < 2; ++starts) {
    run_for(1s);
    take_down(cluster.machines(), Stop::clean);
    bring_up(cluster.machines());
  }
}

void Scenario::isolate(const std::vector<Machine*>& machines, Cut how) {
  cluster.isolate(machines, how);
  let_peers_notice();
}

void Scenario::reconnect() {
  network().mend_all();
  let_peers_notice();
}

Machine& Scenario::add_joiner() {
  Machine& joiner = cluster.add_machine(*cluster.members().front());
  let_peers_notice();
  return joiner;
}

void Scenario::stage(Machine& via, MembershipChange::Kind kind, const Machine& whom) {
  must(await(via, staging({.kind = kind, .name = whom.name()})));
}

void Scenario::commit(Machine& via) {
  if (must(await(via, committing())).changes.empty()) throw Failure("nothing was staged");
}

void Scenario::set_copies(const BucketId& bucket, std::uint32_t copies) {
  must(await(*cluster.members().front(), setting_property(bucket, "n_val", std::to_string(copies))));
}

ObjectKey Scenario::key_such_that(const std::function<bool(const ObjectKey&)>& wanted) {
  for (std::size_t number = 0; number < 10'000; ++number) {
    if (wanted(numbered_key(number))) return numbered_key(number);
  }
  throw Failure("no key is as wanted");
}

bool Scenario::owns(const Machine& machine, const ObjectKey& key) {
  return std::ranges::count(cluster.owners(key), &machine) != 0;
}

std::uint64_t Scenario::total(std::uint64_t ShardCounters::*counter) {
  std::uint64_t sum = 0;
  for (Machine* machine : cluster.machines()) {
    for (std::size_t shard = 0; machine->running() && shard < machine->node().shard_count(); ++shard) {
      sum += machine->node().shard(shard).context().counters.*counter;
    }
  }
  return sum;
}

}  // namespace kindred::sim
