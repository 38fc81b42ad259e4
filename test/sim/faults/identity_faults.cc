#include <algorithm>

#include "node/view/addresses.h"
#include "test/sim/faults/faults.h"

namespace kindred::sim {
namespace {

void check_has_no_place(Stage& stage, const Machine& guest) {
  for (Machine* machine : stage.cluster.machines()) {
    if (!machine->running()) continue;
    const ClusterView& view = view_of(*machine);
    for (const Member& member : view.config->members) {
      if (member.name != guest.name() || addresses_of(view, member).peer != guest.address()) continue;
      throw Failure(fmt::format("{} takes the node at {} for {}", machine->name(), guest.address(), member.name));
    }
  }
}

// The guest may fail to start, as a copy of a damaged disk does.
void host_for(Stage& stage, Machine& guest, Duration span) {
  stage.guests.push_back(&guest);
  std::ignore = guest.start();
  stage.later(span, [&stage, &guest] {
    check_has_no_place(stage, guest);
    guest.stop(Stop::kill);
  });
}

// Some or all disks are copied, and the copies are started with a --members of their own.
bool clone(Stage& stage) {
  const std::string suffix = fmt::format("-copy{}:8187", stage.guests.size());
  std::vector<Founder> list;
  for (const Machine* machine : stage.cluster.machines()) list.push_back({machine->name(), machine->name() + suffix});
  const Duration span = stage.any_span();
  const bool all = stage.random().percent(50);
  for (Machine* member : stage.cluster.members()) {
    // The copy of one that cannot be trusted would start empty, and ask for a place under its name.
    if (member == stage.victim || stage.departing.contains(member) || !(all || stage.random().percent(40))) continue;
    stage.name_reused.insert(member);
    Machine& copy = stage.cluster.copy_of(*member, member->name() + suffix);
    copy.options().founders = list;
    copy.options().join.clear();
    stage.note(fmt::format("a copy of {} starts at {}", member->name(), copy.address()));
    host_for(stage, copy, span);
  }
  return true;
}

bool reuse_name(Stage& stage) {
  Machine& member = stage.any_member();
  if (stage.departing.contains(&member)) return false;
  stage.name_reused.insert(&member);
  Machine& namesake = stage.cluster.add_outsider(member.name(), fmt::format("newcomer{}:8187", stage.guests.size()));
  namesake.options().join = stage.any_member().address();
  stage.note(fmt::format("an empty node at {} asks to join as {}", namesake.address(), member.name()));
  host_for(stage, namesake, stage.any_span());
  if (stage.random().percent(50)) {
    member.stop(Stop::kill);
    stage.later(stage.any_span(), [&] { stage.start(member); });
  }
  return true;
}

// A node that is meant to be a cluster of its own, of the same name or another.
bool reuse_address(Stage& stage) {
  Machine& member = stage.any_member();
  if (!member.running()) return false;
  member.stop(Stop::kill);
  Machine& other = stage.cluster.add_outsider(fmt::format("other{}", stage.guests.size()), member.address());
  if (stage.random().percent(50)) other.options().cluster = "another";
  stage.note(fmt::format("{} starts at the address of {}", other.name(), member.name()));
  const Duration span = stage.any_span();
  host_for(stage, other, span);
  stage.later(span, [&] { stage.start(member); });
  return true;
}

}  // namespace

std::vector<Fault> identity_faults() {
  return {{"clone", clone}, {"reused name", reuse_name}, {"reused address", reuse_address}};
}

}  // namespace kindred::sim
