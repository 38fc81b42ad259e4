#pragma once

#include "test/sim/workloads/workload.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Two linked clusters, which must come to hold the same values unaided. It makes no request, and its check waits
// for that, so it goes before the workloads whose checks rely on it.
class ReplicaClusters final : public Workload {
 public:
  ReplicaClusters(World& world, Cluster& source, Cluster& destination)
      : world_(world), source_(source), destination_(destination) {}

  void start() override {}
  void stop() override {}
  [[nodiscard]] bool idle() const override { return true; }
  void check() override;

 private:
  World& world_;
  Cluster& source_;
  Cluster& destination_;
};

}  // namespace kindred::sim
