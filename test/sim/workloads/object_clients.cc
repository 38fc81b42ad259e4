#include "test/sim/workloads/object_clients.h"

#include <algorithm>
#include <array>

#include "test/sim/checks/convergence.h"
#include "test/sim/checks/copies.h"
#include "test/sim/world/requests.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;
using Kind = History::Kind;

constexpr Duration kTimeout = 2s;

template <typename T>
std::string outcome(const Result<T>& result) {
  return result ? History::describe(result->object) : result.error().message;
}

}  // namespace

ObjectClients::ObjectClients(World& world, Cluster& cluster, ObjectClientsSpec spec)
    : world_(world),
      cluster_(cluster),
      random_(world.random()),
      spec_(std::move(spec)),
      history_(world.scheduler(), cluster.spec().options.tombstone_grace) {
  const std::uint64_t first = random_.below(1000);
  for (std::uint64_t n = random_.between(3, 16); n > 0; --n) {
    keys_.push_back({.bucket = spec_.bucket, .name = "k" + std::to_string(first + n)});
  }
}

void ObjectClients::start() {
  busy_keys_.clear();
  for (std::size_t n = random_.between(1, keys_.size()); n > 0; --n) busy_keys_.push_back(random_.pick(keys_));
  most_pause_ = random_.pick(std::array{60ms, 200ms, 600ms});
  actions_left_ = random_.between(10, 60);
  active_ = true;
  act();
}

void ObjectClients::act() {
  if (!active_ || actions_left_ == 0) return;
  --actions_left_;
  const ObjectKey key = random_.pick(busy_keys_);
  const std::uint64_t choice = random_.below(100);
  if (choice < 15) {
    write({.key = key}, Kind::value);
  } else if (choice < 25 && !glimpses_.empty()) {
    write(random_.pick(glimpses_), choose_kind());
  } else if (choice < 45) {
    read(key, [this](Glimpse glimpse) { remember(std::move(glimpse)); });
  } else {
    read(key, [this](const Glimpse& glimpse) { write(glimpse, choose_kind()); });
  }
  after(random_.between(0ms, random_.percent(30) ? 2ms : most_pause_), [this] { act(); });
}

void ObjectClients::after(Duration delay, Task task) {
  ++under_way_;
  world_.scheduler().after(delay, [this, task = std::move(task)] {
    --under_way_;
    task();
  });
}

template <typename T>
void ObjectClients::ask_anyone(Request<T> request, std::function<void(Machine&, Result<T>)> done) {
  const Cluster& cluster = spec_.twin != nullptr && random_.percent(50) ? *spec_.twin : cluster_;
  Machine* machine = random_.pick(cluster.machines());
  if (!machine->running()) machine = random_.pick(cluster.machines());
  ++under_way_;
  const auto answered = [this, machine, done](Result<T> result) {
    --under_way_;
    done(*machine, std::move(result));
  };
  machine->ask(std::move(request), answered, random_.next());
}

void ObjectClients::read(const ObjectKey& key, std::function<void(Glimpse)> then) {
  const ReadQuorum quorum = choose_read_quorum();
  const bool comparable = !spec_.disks_forget && spec_.twin == nullptr;
  const Duration began = world_.scheduler().now();
  ask_anyone<ReadResult>(reading({key, quorum, kTimeout}), [=, this](Machine& via, Result<ReadResult> result) {
    world_.scheduler().note("client", fmt::format("read {}/{} via {} with r={} pr={}: {}", key.bucket.name, key.name,
                                                  via.name(), quorum.r, quorum.pr, outcome(result)));
    if (!result) return;
    history_.check_genuine(key, result->object);
    // Any whole answer has one owner behind it, though after a move that may be a former owner that has not heard.
    const bool one_owner = !result->partial && cluster_.config().move_began_in == 0;
    const std::uint32_t heard = std::max(quorum.pr, one_owner ? 1U : 0U);
    if (comparable) history_.check_read(key, result->object, began, spec_.most_copies - heard);
    world_.count(comparable && heard > 0 ? "reads checked for freshness" : "other reads");
    then({key, std::move(result->object)});
  });
}

void ObjectClients::write(const Glimpse& seen, Kind kind) {
  const ObjectKey key = seen.key;
  const History::WriteId id = history_.begin(key, kind, seen.object);
  const WriteQuorum quorum = choose_write_quorum();
  world_.scheduler().note(
      "client", fmt::format("write {} ({}) to {}/{} over {} with w={} pw={} node_confirms={}", id,
                            History::describe(kind), key.bucket.name, key.name, History::describe(seen.object),
                            quorum.w, quorum.pw, quorum.node_confirms));
  const Put put{.context = seen.object.clock, .drafts = {draft(id, kind)}};
  const WriteRequest request{.key = key, .mutation = put, .quorum = quorum, .timeout = kTimeout, .return_object = true};
  ask_anyone<WriteResult>(writing(request), [=, this](Machine& via, Result<WriteResult> result) {
    world_.scheduler().note("client", fmt::format("write {} via {}: {}", id, via.name(), outcome(result)));
    if (!result) return world_.count("writes failed");
    if (!spec_.disks_forget || quorum.pw >= 2 || quorum.node_confirms >= 2) {
      history_.acknowledge(id, quorum.pw);
      world_.count(kind == Kind::tombstone ? "deletes promised" : "writes promised");
    }
    remember({key, std::move(result->object)});
    if (random_.percent(40)) after(random_.between(0ms, 1s), [=, this] { read(key, [](const Glimpse&) {}); });
  });
}

void ObjectClients::remember(Glimpse glimpse) {
  if (glimpses_.size() < 8) return glimpses_.push_back(std::move(glimpse));
  glimpses_[random_.below(glimpses_.size())] = std::move(glimpse);
}

ReadQuorum ObjectClients::choose_read_quorum() {
  if (random_.percent(40)) return {.r = majority(), .pr = majority()};
  return {.r = random_.percent(50) ? 1U : 2U, .notfound_ok = random_.percent(70), .sloppy = random_.percent(90)};
}

WriteQuorum ObjectClients::choose_write_quorum() {
  if (random_.percent(15)) return {.w = spec_.most_copies, .pw = spec_.most_copies};
  if (random_.percent(35)) return {.w = majority(), .pw = majority()};
  if (random_.percent(spec_.disks_forget ? 75 : 10)) return {.w = 2, .node_confirms = 2};
  return {.w = random_.percent(40) ? 1U : 2U, .sloppy = random_.percent(90)};
}

Kind ObjectClients::choose_kind() {
  if (random_.percent(60)) return Kind::value;
  return random_.percent(90) ? Kind::tombstone : Kind::expiring;
}

Draft ObjectClients::draft(History::WriteId id, Kind kind) {
  // A few large values make LevelDB write and compact tables.
  const std::size_t least_bytes = kind == Kind::value && random_.percent(4) ? random_.between(1, 40'000) : 0;
  Draft draft{.content = History::content_for(id, least_bytes), .deleted = kind == Kind::tombstone};
  if (kind == Kind::expiring) draft.expires = world_.scheduler().wall_time() + random_.between(0s, 2s);
  return draft;
}

void ObjectClients::check() {
  for (const ObjectKey& key : keys_) {
    // At rest the owners hold the same values, but one of them may still lack a tombstone.
    Result<Object> stored = merged_copies(cluster_.owners(key), key);
    if (!stored) {
      // A cache hid a flipped bit until now. The node must still find it, and refill, unaided.
      wait_for_rest(world_, cluster_);
      stored = merged_copies(cluster_.owners(key), key);
    }
    if (!stored) throw Failure(stored.error().message);
    history_.check_final(key, *stored);
    const auto read = world_.await(*random_.pick(cluster_.members()), reading({.key = key}), random_.next());
    if (!read) throw Failure("a healed cluster cannot read " + describe(key) + ": " + read.error().message);
    history_.check_final(key, read->object);
  }
}

}  // namespace kindred::sim
