#include "test/sim/faults/nemesis.h"

#include <algorithm>
#include <array>

namespace kindred::sim {

using namespace std::chrono_literals;

Nemesis::Nemesis(World& world, Cluster& cluster, BucketId resized, bool disks_may_forget)
    : stage_(world, cluster, std::move(resized)), disks_forget_(disks_may_forget && world.random().percent(50)) {
  if (cluster.spec().options.sync == SyncMode::interval) stage_.hardest_stop = Stop::kill;
  while (faults_.empty()) {
    take_some(process_faults(), 30);
    take_some(network_faults(), 35);
    take_some(disk_faults(), 20);
    take_some(identity_faults(), 20);
    if (world.random().percent(60)) take_some(operator_actions(), 45);
  }
  if (!disks_forget_) return;
  take_some(data_losses(), 50);
  take_some(damage_faults(), 30);
}

Nemesis::Nemesis(World& world, Cluster& cluster, DamageLedger& ledger)
    : stage_(world, cluster, {}), disks_forget_(true) {
  stage_.ledger = &ledger;
  if (world.random().percent(70)) stage_.hardest_stop = Stop::kill;  // A power cut excuses much.
  while (faults_.empty()) take_some(damage_faults(), 50);
  take_some(process_faults(), 15);
  take_some(network_faults(), 15);
  take_some(disk_faults(), 10);
}

void Nemesis::take_some(const std::vector<Fault>& faults, unsigned percent) {
  std::ranges::copy_if(faults, std::back_inserter(faults_), [&](auto&) { return stage_.random().percent(percent); });
}

void Nemesis::set_neighbour(Cluster& neighbour) {
  stage_.neighbour = &neighbour;
  std::ranges::copy(link_faults(), std::back_inserter(faults_));
}

void Nemesis::start() {
  if (disks_forget_ && stage_.ledger == nullptr) choose_victim();
  stage_.address_changed = false;
  most_pause_ = stage_.random().pick(std::array{200ms, 800ms, 2500ms});
  strikes_left_ = stage_.random().between(2, 12);
  stage_.later(stage_.random().between(0ms, most_pause_), [this] { strike(); });
}

void Nemesis::choose_victim() {
  // Damage that nobody has met yet may cost that store at any time.
  if (stage_.victim == nullptr || !stage_.victim->disk().has_damage()) stage_.victim = &stage_.any_member();
  stage_.note(stage_.victim->name() + " may lose data in this round");
}

// Of every member, since any may be the victim of a later round.
void Nemesis::back_up() {
  for (Machine* member : stage_.cluster.members()) {
    std::vector<Disk::Image>& backups = stage_.backups[member];
    if (!backups.empty() && !stage_.random().percent(30)) continue;
    backups.push_back(member->disk().image());
    stage_.note(fmt::format("backup {} is taken of {}", backups.size(), member->name()));
  }
}

void Nemesis::strike() {
  if (strikes_left_ == 0) return;
  --strikes_left_;
  if (stage_.victim != nullptr) back_up();
  const Fault fault = stage_.random().pick(faults_);
  if (fault.strike(stage_)) stage_.world.count("fault: " + std::string(fault.name));
  stage_.later(stage_.random().between(0ms, most_pause_), [this] { strike(); });
}

void Nemesis::stop() {
  stage_.note("all faults end");
  strikes_left_ = 0;
  stage_.finish_now();
  for (Machine* machine : stage_.cluster.machines()) machine->disk().mend();
}

void Nemesis::restart_stopped_nodes() {
  for (Machine* machine : stage_.cluster.machines()) {
    stage_.return_to_known_address(*machine);
    stage_.start(*machine);
  }
}

}  // namespace kindred::sim
