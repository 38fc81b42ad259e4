#include "test/sim/faults/stage.h"

#include <algorithm>
#include <array>

#include "node/view/addresses.h"

namespace kindred::sim {

using namespace std::chrono_literals;

Duration Stage::any_span() {
  return random().between(0ms, random().pick(std::array{20ms, 500ms, 2000ms, 2000ms, 5000ms, 30'000ms}));
}

void Stage::later(Duration delay, Task task) {
  waiting_[++tasks_added_] = std::move(task);
  world.scheduler().after(delay, [this, id = tasks_added_] {
    if (auto due = waiting_.extract(id)) due.mapped()();
  });
}

void Stage::finish_now() {
  while (!waiting_.empty()) waiting_.extract(waiting_.begin()).mapped()();
}

void Stage::start(Machine& machine) {
  for (Machine* guest : guests) {
    if (guest->address() == machine.address()) guest->stop(Stop::kill);
  }
  const Status started = machine.start();
  if (started || started.error().code == ErrorCode::io || started.error().code == ErrorCode::disk_full) return;
  if (&machine != victim || started.error().code != ErrorCode::damaged) {
    throw Failure(machine.name() + " cannot start: " + started.error().message);
  }
  world.count("folders too damaged to open");
  wipe(machine);
  start(machine);
}

void Stage::return_to_known_address(Machine& machine) {
  if (!machine.running() || view_of(machine).config->version > 0) return;
  for (Machine* other : cluster.machines()) {
    if (!other->running() || !view_of(*other).ready()) continue;
    const Member* member = view_of(*other).config->member_named(machine.name());
    if (member == nullptr) continue;
    const std::string known = addresses_of(view_of(*other), *member).peer;
    if (known == machine.address()) return;
    note(machine.name() + " returns to " + known);
    machine.stop(Stop::clean);
    machine.options().peer_address = known;
    return;
  }
}

void Stage::wipe(Machine& machine) {
  note("the disk of " + machine.name() + " is wiped");
  machine.disk().wipe();
  const std::vector<Machine*> members = cluster.members();
  NodeOptions& options = machine.options();
  const bool founders_remain = std::ranges::all_of(options.founders, [&](const Founder& founder) {
    return std::ranges::count(members, founder.address, &Machine::address) != 0;
  });
  if (founders_remain && !options.founders.empty()) return;
  options.founders.clear();
  options.join = (members.front() != &machine ? members.front() : members.back())->address();
}

}  // namespace kindred::sim
