#pragma once

#include <memory>
#include <string>
#include <vector>

#include "node/view/view.h"
#include "test/sim/world/machine.h"

namespace kindred::sim {

// Small buffers and short periods, so that little simulated time holds much of a cluster's life.
[[nodiscard]] NodeOptions quick_options();

struct ClusterSpec {
  std::string name = "n";  // Its machines are n1, n2 and so on.
  std::size_t founders = 3;
  std::uint32_t most_shards = 3;  // Each machine has from one to this many stores, and at each start as many loops.
  std::size_t zones = 0;
  NodeOptions options = quick_options();
  Machine::Extension extension;
};

// What a running machine's first shard believes.
[[nodiscard]] const ClusterView& view_of(Machine& machine);

// Machines that are meant to form one cluster, whether or not each is a member at the moment.
class Cluster {
 public:
  // Starts the founders.
  Cluster(Scheduler& scheduler, Network& network, ClusterSpec spec);

  // A new machine that has started and asks `member` for a place.
  Machine& add_machine(const Machine& member);

  // These two make a machine that has not started, and that is not among machines().
  Machine& add_outsider(const std::string& name, const std::string& address);
  Machine& copy_of(Machine& original, const std::string& address);  // With its flags and a copy of its disk.

  [[nodiscard]] const ClusterSpec& spec() const { return spec_; }
  Machine& operator[](std::size_t index) { return *machines_.at(index); }
  [[nodiscard]] std::vector<Machine*> machines() const;
  [[nodiscard]] Machine& named(const std::string& name) const;

  // The newest that any node has been seen to hold. Throws Failure if two differ and have the same version.
  const ClusterConfig& config();

  // By the newest configuration, running or not.
  std::vector<Machine*> members();
  std::vector<Machine*> owners(const ObjectKey& key);
  std::vector<Machine*> non_owners(const ObjectKey& key);

  // Whether every member runs, has the newest configuration and hears all the others.
  bool united();

  // Cuts both ways between these machines and all the others.
  void isolate(const std::vector<Machine*>& group, Cut how = Cut::drop);

 private:
  Machine& make_machine();

  Scheduler& scheduler_;
  Network& network_;
  ClusterSpec spec_;
  std::vector<std::unique_ptr<Machine>> machines_;
  std::vector<std::unique_ptr<Machine>> outsiders_;
  std::map<std::uint64_t, std::shared_ptr<const ClusterConfig>> configs_;  // By version.
};

}  // namespace kindred::sim
