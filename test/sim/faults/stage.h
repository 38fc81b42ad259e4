#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "test/sim/checks/damage_ledger.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// What faults act on: one cluster, and what has been done to it that is yet to be undone.
class Stage {
 public:
  // `resized` is the bucket whose n_val may change.
  Stage(World& world, Cluster& cluster, BucketId resized) : world(world), cluster(cluster), resized(resized) {}

  Random& random() { return world.random(); }
  void note(const std::string& what) { world.scheduler().note("fault", what); }
  Machine& any_machine() { return *random().pick(cluster.machines()); }
  Machine& any_member() { return *random().pick(cluster.members()); }

  // From a blink to well past the removal of a tombstone.
  Duration any_span();

  // Runs `task` after `delay`, or when the round ends if that is sooner.
  void later(Duration delay, Task task);
  void finish_now();

  // A machine that cannot start must have a reason to: a disk that is full, failing or damaged.
  void start(Machine& machine);

  // Empties the disk of a stopped machine, and sees that it knows of a member to ask for its place.
  void wipe(Machine& machine);

  // A member that lost its data at a new address, before the others knew of that, gets its place only at the old one.
  void return_to_known_address(Machine& machine);

  World& world;
  Cluster& cluster;
  const BucketId resized;

  // The one machine that may lose durable data until the cluster has healed. Null if none may.
  Machine* victim = nullptr;

  DamageLedger* ledger = nullptr;  // If there is one, the files of every machine may be harmed.
  Stop hardest_stop = Stop::power_cut;

  Cluster* neighbour = nullptr;  // The cluster that this one is linked with, if any.

  std::vector<Machine*> guests;    // Copies and newcomers that must get no place.
  std::set<Machine*> name_reused;  // Members that must stay: without them, their namesakes would rightly be admitted.

  std::map<Machine*, std::vector<Disk::Image>> backups;
  std::set<Machine*> departing;        // Members that the operator has set out to take away.
  std::size_t unanswered_changes = 0;  // Of the members or of n_val, that the operator has asked for.
  bool address_changed = false;        // In this round. Nodes that all moved at once could never find each other.

 private:
  std::map<std::uint64_t, Task> waiting_;
  std::uint64_t tasks_added_ = 0;
};

}  // namespace kindred::sim
