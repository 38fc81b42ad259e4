#include <array>

#include "test/sim/faults/faults.h"

namespace kindred::sim {
namespace {

using namespace std::chrono_literals;

bool fill(Stage& stage) {
  Machine& machine = stage.any_machine();
  const Disk::Freed freed = stage.random().percent(50) ? Disk::Freed::comes_back : Disk::Freed::is_taken;
  machine.disk().set_free_bytes(stage.random().pick(std::array<std::uint64_t, 3>{0, 300, 100'000}), freed);
  stage.note(fmt::format("the disk of {} has {} bytes free", machine.name(), machine.disk().free_bytes()));
  stage.later(stage.any_span(), [&] { machine.disk().set_free_bytes(Disk::kCapacity); });
  return true;
}

bool fail_write(Stage& stage) {
  Machine& machine = stage.any_machine();
  stage.note("a write will fail on " + machine.name());
  machine.disk().fail_change(stage.random().below(8));
  return true;
}

bool stall(Stage& stage) {
  Machine& machine = stage.any_machine();
  stage.note("the disk of " + machine.name() + " is slow");
  machine.hardware().lane_delay = stage.random().pick(std::array{50ms, 500ms, 3000ms});
  stage.later(stage.any_span(), [&] { machine.hardware().lane_delay = Hardware::kUsualLaneDelay; });
  return true;
}

// Stops the victim, lets `harm` at its disk, and starts it again after a while.
void harm_victim(Stage& stage, const std::function<void(Machine&)>& harm) {
  Machine& victim = *stage.victim;
  victim.stop(Stop::kill);
  harm(victim);
  stage.later(stage.any_span(), [&] { stage.start(victim); });
}

bool wipe(Stage& stage) {
  harm_victim(stage, [&](Machine& victim) { stage.wipe(victim); });
  return true;
}

bool roll_back(Stage& stage) {
  const std::vector<Disk::Image>& backups = stage.backups[stage.victim];
  if (backups.empty()) return false;
  harm_victim(stage, [&](Machine& victim) {
    const std::size_t chosen = stage.random().below(backups.size());
    stage.note(fmt::format("{} is rolled back to backup {}", victim.name(), chosen + 1));
    victim.disk().restore(backups[chosen]);
  });
  return true;
}

bool lose_fsyncs(Stage& stage) {
  Machine& victim = *stage.victim;
  stage.note("the disk of " + victim.name() + " ignores fsync");
  victim.disk().set_lying(true);
  stage.later(stage.any_span(), [&] {
    harm_victim(stage, [&](Machine&) {
      stage.note(victim.name() + " loses what it did not really sync");
      victim.disk().lose_unsynced();
      victim.disk().set_lying(false);
    });
  });
  return true;
}

// The victim may in fact be alive, or come back with all its old data.
bool remove_member(Stage& stage) {
  if (!can_spare_member(stage) || stage.name_reused.contains(stage.victim)) return false;
  if (stage.random().percent(80)) harm_victim(stage, [](Machine&) {});
  stage.departing.insert(stage.victim);
  stage.later(stage.random().between(0s, 2s), [&stage, name = stage.victim->name()] {
    change_membership(stage, {.kind = MembershipChange::Kind::remove, .name = name});
  });
  return true;
}

}  // namespace

std::vector<Fault> disk_faults() { return {{"full disk", fill}, {"failed write", fail_write}, {"slow disk", stall}}; }

std::vector<Fault> data_losses() {
  return {{"wipe", wipe}, {"rollback", roll_back}, {"lost fsyncs", lose_fsyncs}, {"remove", remove_member}};
}

}  // namespace kindred::sim
