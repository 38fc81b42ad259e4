#pragma once

#include "test/sim/workloads/workload.h"
#include "test/sim/world/receiver.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Clients that submit jobs through any node, some under idempotency keys that they use again, and a receiver that
// fails, stalls and asks for pauses while they do.
class JobClients final : public Workload {
 public:
  JobClients(World& world, Cluster& cluster, Receiver& receiver);

  void start() override;
  void stop() override { active_ = false; }
  [[nodiscard]] bool idle() const override { return under_way_ == 0; }
  void check() override;

 private:
  void act();
  void submit(std::uint64_t number);
  Receiver::Reaction react();
  void check_arrivals();

  World& world_;
  Cluster& cluster_;
  Receiver& receiver_;
  Random& random_;
  delivery::Policy policy_;
  std::map<std::string, delivery::JobId> promised_;  // By payload.
  std::uint64_t jobs_made_ = 0;
  std::size_t duplicates_ = 0;
  unsigned failing_percent_ = 0;
  std::size_t actions_left_ = 0;
  std::size_t under_way_ = 0;
  bool active_ = false;
};

}  // namespace kindred::sim
