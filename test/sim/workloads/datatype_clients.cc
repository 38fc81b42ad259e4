#include "test/sim/workloads/datatype_clients.h"

#include <algorithm>

#include "crdt/datatypes/siblings.h"
#include "proto/riak/codes.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUpdateTimeout = 2s;
constexpr std::int64_t kFullCounter = (std::int64_t{1} << 40) - 1;

}  // namespace

DatatypeClients::DatatypeClients(World& world, Cluster& cluster, bool disks_forget)
    : world_(world),
      cluster_(cluster),
      random_(world.random()),
      disks_forget_(disks_forget),
      set_key_{{"set", "sets"}, "s" + std::to_string(random_.below(1000))} {
  for (const char* kind : {"counter", "set"}) {
    must(world.await(cluster[0], creating_type(kind, Json::Object{{"datatype", kind}})));
  }
}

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
    update_set({});
  } else if (choice < 85) {
    update_set(last_set_read_);
  } else {
    read(fetching(set_key_, choose_read_options()),
         [this](ShownValue shown) { update_set(last_set_read_ = std::move(shown)); });
  }
  ++under_way_;
  world_.scheduler().after(random_.between(0ms, random_.percent(40) ? 2ms : 250ms), [this] {
    --under_way_;
    act();
  });
}

void DatatypeClients::increment() {
  if (counters_.empty() || counters_.back().attempted == kFullCounter) {
    counters_.push_back({{{"counter", "counters"}, "c" + std::to_string(random_.next())}});
  }
  Counter& counter = counters_.back();
  const std::int64_t amount = counter.attempted + 1;
  counter.attempted += amount;
  update(counter.key, {.field = {.kind = datatypes::Kind::counter}, .increment = amount}, "",
         fmt::format("add {:#x}", amount),
         [this, amount, index = counters_.size() - 1] { counters_[index].acknowledged |= amount; });
}

// A counter has no context of its own, so it is read as an object.
void DatatypeClients::delete_counter() {
  read(getting({counters_.back().key, choose_read_options()}), [this,
                                                                index = counters_.size() - 1](const GetReply& reply) {
    if (!reply.object.found()) return;
    Counter& counter = counters_[index];
    const auto value = must(datatypes::value_in(as_object(counter.key, reply.object), datatypes::Kind::counter, {}));
    if (value) counter.seen_by_deletes |= value->read().number;
    const auto request = [&](RequestOptions options) { return deleting({counter.key, reply.object.context, options}); };
    write<DeleteReply>(counter.key, request, "delete", [] {});
  });
}

void DatatypeClients::update_set(const ShownValue& removal_context) {
  const std::string receipt = "receipt" + std::to_string(set_updates_.size());
  SetUpdate& change = set_updates_[receipt];
  change.member = "member" + std::to_string(random_.below(4));
  change.removes = !removal_context.context.empty();
  if (change.removes) change.saw = {removal_context.reading->members.begin(), removal_context.reading->members.end()};
  datatypes::Edit edit{.field = {.kind = datatypes::Kind::set}, .adds = {receipt}};
  (change.removes ? edit.removes : edit.adds).push_back(change.member);
  update(set_key_, std::move(edit), removal_context.context,
         fmt::format("{} {} with {}", change.removes ? "remove" : "add", change.member, receipt),
         [&change] { change.acknowledged = true; });
}

RequestOptions DatatypeClients::choose_read_options() {
  return {.r = random_.percent(50) ? 1U : 2U, .timeout = kUpdateTimeout};
}

template <typename T>
void DatatypeClients::read(Request<T> request, std::type_identity_t<std::function<void(T)>> then) {
  ++under_way_;
  const auto answered = [this, then](Result<T> result) {
    --under_way_;
    if (result) then(*std::move(result));
  };
  random_.pick(cluster_.machines())->ask(std::move(request), answered, random_.next());
}

void DatatypeClients::update(const ObjectKey& key, datatypes::Edit edit, const std::string& context,
                             const std::string& what, Task acknowledged) {
  const auto request = [&](RequestOptions options) {
    return updating({key.bucket, key.name, {edit}, context, options});
  };
  write<ShownValue>(key, request, what, std::move(acknowledged));
}

template <typename T>
void DatatypeClients::write(const ObjectKey& key, const std::function<Request<T>(RequestOptions)>& request,
                            const std::string& what, Task acknowledged) {
  const bool on_two_nodes = random_.percent(disks_forget_ ? 75 : 10);
  RequestOptions options{.timeout = kUpdateTimeout};
  options.w = options.dw = random_.percent(30) ? 1U : riak::kQuorumMajority;
  if (on_two_nodes) (random_.percent(50) ? options.node_confirms : options.w) = 2;
  Machine* const via = random_.pick(cluster_.machines());
  ++under_way_;
  const auto answered = [=, this](const Result<T>& result) {
    --under_way_;
    world_.scheduler().note("client", fmt::format("{}/{}: {} via {}: {}", key.bucket.name, key.name, what, via->name(),
                                                  result ? "done" : result.error().message));
    if (!result || (disks_forget_ && !on_two_nodes)) return;
    world_.count("data type updates promised");
    acknowledged();
  };
  via->ask(request(options), answered, random_.next());
}

datatypes::Reading DatatypeClients::final_reading(const ObjectKey& key) {
  const auto read = world_.await(*random_.pick(cluster_.members()), fetching(key), random_.next());
  if (!read) throw Failure("a healed cluster cannot read " + describe(key) + ": " + read.error().message);
  return read->reading.value_or(datatypes::Reading{});
}

void DatatypeClients::check() {
  for (const Counter& counter : counters_) check_counter(counter);
  check_set();
}

// Stronger than a total between the acknowledged and the attempted sums: it must be so for each increment.
void DatatypeClients::check_counter(const Counter& counter) {
  const std::int64_t total = final_reading(counter.key).number;
  const std::int64_t promised = counter.acknowledged & ~counter.seen_by_deletes;
  if ((promised & ~total) == 0 && (total & ~counter.attempted) == 0) return;
  throw Failure(fmt::format("{} is {:#x}, but {:#x} was promised and {:#x} attempted", describe(counter.key), total,
                            promised, counter.attempted));
}

// A member is there exactly if an add of it took effect that no removal which took effect had seen.
void DatatypeClients::check_set() {
  const std::vector<std::string> members = final_reading(set_key_).members;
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
