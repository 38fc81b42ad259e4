#include "test/sim/workloads/datatype_clients.h"

#include <algorithm>

#include "crdt/datatypes/siblings.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUpdateTimeout = 2s;
constexpr std::int64_t kFullCounter = (std::int64_t{1} << 40) - 1;

datatypes::Value value_of(const Object& object, datatypes::Kind kind) {
  const auto value = datatypes::value_in(object, kind, {});
  if (!value) throw Failure(value.error().message);
  return value->value_or(datatypes::Value{.kind = kind});
}

}  // namespace

DatatypeClients::DatatypeClients(World& world, Cluster& cluster, bool disks_forget)
    : world_(world),
      cluster_(cluster),
      random_(world.random()),
      disks_forget_(disks_forget),
      set_key_{{.name = "sets"}, "s" + std::to_string(random_.below(1000))} {}

void DatatypeClients::start() {
  actions_left_ = random_.between(20, 80);
  active_ = true;
  act();
}

void DatatypeClients::act() {
  if (!active_ || actions_left_ == 0) return;
  --actions_left_;
  const std::uint64_t choice = random_.below(100);
  if (choice < 45 || counters_.empty()) {
    increment();
  } else if (choice < 48) {
    delete_counter();
  } else if (choice < 75) {
    update_set(std::nullopt);
  } else if (choice < 85) {
    update_set(last_set_read_);
  } else {
    read(set_key_,
         [this](const Object& object) { update_set(last_set_read_ = value_of(object, datatypes::Kind::set)); });
  }
  ++under_way_;
  world_.scheduler().after(random_.between(0ms, random_.percent(40) ? 2ms : 250ms), [this] {
    --under_way_;
    act();
  });
}

void DatatypeClients::increment() {
  if (counters_.empty() || counters_.back().attempted == kFullCounter) {
    counters_.push_back({{{.name = "counters"}, "c" + std::to_string(random_.next())}});
  }
  Counter& counter = counters_.back();
  const std::int64_t amount = counter.attempted + 1;
  counter.attempted += amount;
  write(counter.key, Update{{.edits = {{.field = {.kind = datatypes::Kind::counter}, .increment = amount}}}},
        fmt::format("add {:#x}", amount),
        [this, amount, index = counters_.size() - 1] { counters_[index].acknowledged |= amount; });
}

void DatatypeClients::delete_counter() {
  read(counters_.back().key, [this, index = counters_.size() - 1](const Object& object) {
    Counter& counter = counters_[index];
    counter.seen_by_deletes |= value_of(object, datatypes::Kind::counter).read().number;
    write(counter.key, Put{.context = object.clock, .drafts = {{.deleted = true}}}, "delete", [] {});
  });
}

void DatatypeClients::update_set(const std::optional<datatypes::Value>& removal_context) {
  const std::string receipt = "receipt" + std::to_string(set_updates_.size());
  SetUpdate& update = set_updates_[receipt];
  update.member = "member" + std::to_string(random_.below(4));
  datatypes::Operation operation{.edits = {{.field = {.kind = datatypes::Kind::set}, .adds = {receipt}}}};
  if (removal_context) {
    const std::vector<std::string> seen = removal_context->read().members;
    update.removes = true;
    update.saw = {seen.begin(), seen.end()};
    operation.context = removal_context->clock;
  }
  (update.removes ? operation.edits[0].removes : operation.edits[0].adds).push_back(update.member);
  write(set_key_, Update{std::move(operation)},
        fmt::format("{} {} with {}", update.removes ? "remove" : "add", update.member, receipt),
        [&update] { update.acknowledged = true; });
}

void DatatypeClients::read(const ObjectKey& key, std::function<void(const Object&)> then) {
  ++under_way_;
  const auto answered = [this, then](Result<ReadResult> result) {
    --under_way_;
    if (result) then(result->object);
  };
  const ReadQuorum quorum{.r = random_.percent(50) ? 1U : 2U};
  random_.pick(cluster_.machines())->ask<ReadResult>(reading({key, quorum, kUpdateTimeout}), answered, random_.next());
}

void DatatypeClients::write(const ObjectKey& key, Mutation mutation, const std::string& what, Task acknowledged) {
  const WriteQuorum quorum{.w = random_.percent(30) ? 1U : 2U,
                           .node_confirms = random_.percent(disks_forget_ ? 75 : 10) ? 2U : 0U};
  Machine* const via = random_.pick(cluster_.machines());
  ++under_way_;
  const auto answered = [=, this](Result<WriteResult> result) {
    --under_way_;
    world_.scheduler().note("client", fmt::format("{}/{}: {} via {}: {}", key.bucket.name, key.name, what, via->name(),
                                                  result ? "done" : result.error().message));
    if (!result || (disks_forget_ && quorum.node_confirms < 2)) return;
    world_.count("data type updates promised");
    acknowledged();
  };
  via->ask<WriteResult>(writing({key, std::move(mutation), quorum, kUpdateTimeout}), answered, random_.next());
}

datatypes::Reading DatatypeClients::final_reading(const ObjectKey& key, datatypes::Kind kind) {
  const auto read = world_.await(*random_.pick(cluster_.members()), reading({.key = key}), random_.next());
  if (!read) throw Failure("a healed cluster cannot read " + describe(key) + ": " + read.error().message);
  return value_of(read->object, kind).read();
}

void DatatypeClients::check() {
  for (const Counter& counter : counters_) check_counter(counter);
  check_set();
}

// Stronger than a total between the acknowledged and the attempted sums: it must be so for each increment.
void DatatypeClients::check_counter(const Counter& counter) {
  const std::int64_t total = final_reading(counter.key, datatypes::Kind::counter).number;
  const std::int64_t promised = counter.acknowledged & ~counter.seen_by_deletes;
  if ((promised & ~total) == 0 && (total & ~counter.attempted) == 0) return;
  throw Failure(fmt::format("{} is {:#x}, but {:#x} was promised and {:#x} attempted", describe(counter.key), total,
                            promised, counter.attempted));
}

// A member is there exactly if an add of it took effect that no removal which took effect had seen.
void DatatypeClients::check_set() {
  const std::vector<std::string> members = final_reading(set_key_, datatypes::Kind::set).members;
  const auto holds = [&](const std::string& member) { return std::ranges::binary_search(members, member); };
  std::map<std::string, bool> expected;
  for (const auto& entry : set_updates_) {
    const std::string& receipt = entry.first;
    const SetUpdate& update = entry.second;
    if (update.acknowledged && !holds(receipt)) throw Failure("the set lost the update with " + receipt);
    bool stands = !update.removes && holds(receipt);
    bool raced = false;
    for (const auto& [other_receipt, other] : set_updates_) {
      if (!other.removes || other.member != update.member || !holds(other_receipt)) continue;
      stands = stands && !other.saw.contains(receipt);
      raced = true;
    }
    if (stands && raced) world_.count("adds that outlived a removal");
    expected[update.member] |= stands;
  }
  for (const auto& [member, present] : expected) {
    if (holds(member) != present) throw Failure("the set should " + std::string(present ? "hold " : "lack ") + member);
  }
}

}  // namespace kindred::sim
