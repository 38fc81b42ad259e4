#include "test/sim/world/cluster.h"

#include <algorithm>

#include "node/shard.h"
#include "test/sim/world/failure.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

void must_start(Machine& machine) {
  if (const Status started = machine.start(); !started) throw Failure(started.error().message);
}

}  // namespace

NodeOptions quick_options() {
  return {.memory_bytes = kMiB, .disk_reserve_bytes = kMiB, .repair_interval = 3s, .tombstone_grace = 4s};
}

const ClusterView& view_of(Machine& machine) { return *machine.node().shard(0).context().view; }

Cluster::Cluster(Scheduler& scheduler, Network& network, ClusterSpec spec)
    : scheduler_(scheduler), network_(network), spec_(std::move(spec)) {
  configs_[0] = std::make_shared<ClusterConfig>();
  std::vector<Founder> founders;
  while (founders.size() < spec_.founders) {
    const Machine& machine = make_machine();
    founders.push_back({.name = machine.name(), .address = machine.address()});
  }
  for (Machine* machine : machines()) {
    machine->options().founders = founders;
    must_start(*machine);
  }
}

Machine& Cluster::make_machine() {
  NodeOptions options = spec_.options;
  options.cluster = spec_.name;
  options.name = spec_.name + std::to_string(machines_.size() + 1);
  options.peer_address = options.name + ":8187";
  options.stores = scheduler_.random().between(1, spec_.most_shards);
  if (spec_.zones > 0) options.zone = "zone" + std::to_string(machines_.size() % spec_.zones);
  return *machines_.emplace_back(
      std::make_unique<Machine>(scheduler_, network_, options, spec_.most_shards, spec_.extension));
}

Machine& Cluster::add_machine(const Machine& member) {
  Machine& machine = make_machine();
  machine.options().join = member.address();
  must_start(machine);
  return machine;
}

Machine& Cluster::add_outsider(const std::string& name, const std::string& address) {
  NodeOptions options = spec_.options;
  options.cluster = spec_.name;
  options.name = name;
  options.peer_address = address;
  return *outsiders_.emplace_back(
      std::make_unique<Machine>(scheduler_, network_, options, spec_.most_shards, spec_.extension));
}

Machine& Cluster::copy_of(Machine& original, const std::string& address) {
  Machine& copy = add_outsider(original.name(), address);
  copy.options() = original.options();
  copy.options().peer_address = address;
  copy.disk().restore(original.disk().image());
  return copy;
}

std::vector<Machine*> Cluster::machines() const {
  std::vector<Machine*> all;
  for (const auto& machine : machines_) all.push_back(machine.get());
  return all;
}

Machine& Cluster::named(const std::string& name) const {
  const auto found = std::ranges::find(machines_, name, &Machine::name);
  if (found == machines_.end()) throw Failure("no machine is called " + name);
  return **found;
}

const ClusterConfig& Cluster::config() {
  for (const auto& machine : machines_) {
    if (!machine->running()) continue;
    const auto& held = view_of(*machine).config;
    if (held->version == 0) continue;
    const auto& first_seen = configs_.try_emplace(held->version, held).first->second;
    if (first_seen != held && *first_seen != *held) {
      throw Failure(fmt::format("{} has a second configuration of version {}", machine->name(), held->version));
    }
  }
  return *configs_.rbegin()->second;
}

std::vector<Machine*> Cluster::members() {
  std::vector<Machine*> found;
  for (const Member& member : config().members) found.push_back(&named(member.name));
  return found;
}

std::vector<Machine*> Cluster::owners(const ObjectKey& key) {
  const ClusterConfig& newest = config();
  std::vector<Machine*> found;
  for (const Seat seat : newest.placement.owners(key.bucket, newest.arc_of(key))) {
    if (const Member* member = newest.member(seat)) found.push_back(&named(member->name));
  }
  return found;
}

std::vector<Machine*> Cluster::non_owners(const ObjectKey& key) {
  std::vector<Machine*> found = members();
  for (Machine* owner : owners(key)) std::erase(found, owner);
  return found;
}

bool Cluster::united() {
  const std::vector<Machine*> all = members();
  const ClusterConfig& newest = *configs_.rbegin()->second;
  return !all.empty() && std::ranges::all_of(all, [&](Machine* member) {
    if (!member->running()) return false;
    const ClusterView& view = view_of(*member);
    return view.readiness == Readiness::ready && view.config->version == newest.version && view.all_up();
  });
}

void Cluster::isolate(const std::vector<Machine*>& group, Cut how) {
  for (const Machine* outside : machines()) {
    if (std::ranges::count(group, outside) != 0) continue;
    for (const Machine* inside : group) {
      network_.cut(inside->address(), outside->address(), how);
      network_.cut(outside->address(), inside->address(), how);
    }
  }
}

}  // namespace kindred::sim
