#include "test/sim/faults/stage.h"

#include <algorithm>
#include <array>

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
  const Status started = machine.start();
  if (started || started.error().code == ErrorCode::io || started.error().code == ErrorCode::disk_full) return;
  if (&machine != victim || started.error().code != ErrorCode::damaged) {
    throw Failure(machine.name() + " cannot start: " + started.error().message);
  }
  world.count("folders too damaged to open");
  wipe(machine);
  start(machine);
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
