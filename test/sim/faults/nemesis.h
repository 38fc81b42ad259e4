#pragma once

#include <vector>

#include "test/sim/faults/faults.h"

namespace kindred::sim {

// Makes trouble for one cluster. Each run has its own random selection of faults, because a few kinds that come often
// reach states that all kinds together would not.
class Nemesis {
 public:
  // `resized` is the bucket whose n_val it may change.
  Nemesis(World& world, Cluster& cluster, BucketId resized, bool disks_may_forget = true);

  // One that harms the files of any number of machines, and changes no membership.
  Nemesis(World& world, Cluster& cluster, DamageLedger& ledger);

  // With sync = interval it kills in place of cutting the power, unless the workloads allow for what that loses.
  void allow_power_cuts() { stage_.hardest_stop = Stop::power_cut; }

  // Has it also cut the ways to a cluster that this one is linked with.
  void set_neighbour(Cluster& neighbour);

  // Whether a disk may lose durable data in this run. Without a ledger only one does between two healings, so a write
  // that two nodes confirmed always keeps a copy.
  [[nodiscard]] bool disks_forget() const { return disks_forget_; }
  [[nodiscard]] bool harms_any_disk() const { return stage_.ledger != nullptr; }

  [[nodiscard]] Cluster& cluster() const { return stage_.cluster; }

  void start();

  // Ends every fault.
  void stop();

  // What an operator would do while waiting for the cluster to heal: start again the nodes that are down.
  void restart_stopped_nodes();

  // False while the operator waits for the answer to a change, since a commit may yet begin a move.
  [[nodiscard]] bool idle() const { return stage_.unanswered_changes == 0; }

 private:
  void take_some(const std::vector<Fault>& faults, unsigned percent);
  void choose_victim();
  void back_up();
  void strike();

  Stage stage_;
  bool disks_forget_;
  std::vector<Fault> faults_;
  Duration most_pause_{};
  std::size_t strikes_left_ = 0;
};

}  // namespace kindred::sim
