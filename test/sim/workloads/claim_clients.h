#pragma once

#include <set>

#include "test/sim/workloads/workload.h"
#include "test/sim/world/world.h"

namespace kindred::sim {

// Clients that race through different nodes to claim names with If-None-Match: *, and now and then give one up.
//
// While a winner holds its name, no other claim may win, and once the cluster has healed its value must be the only
// one. A claim that was told that the name is taken must never be seen.
class ClaimClients final : public Workload {
 public:
  ClaimClients(World& world, Cluster& cluster, BucketId bucket)
      : world_(world), cluster_(cluster), random_(world.random()), bucket_(std::move(bucket)) {}

  void start() override;
  void stop() override { active_ = false; }
  [[nodiscard]] bool idle() const override { return under_way_ == 0; }
  void check() override;

 private:
  struct Name {
    std::string holder;   // The value of the claim that won, until its client sets out to delete it.
    std::string context;  // That it was given.
    std::set<std::string> refused;
  };

  void act();
  void later(Duration delay, Task task);
  void claim(std::size_t number);
  void release(std::size_t number);
  [[nodiscard]] ObjectKey key_of(std::size_t number) const { return {bucket_, "name" + std::to_string(number)}; }

  World& world_;
  Cluster& cluster_;
  Random& random_;
  BucketId bucket_;
  std::deque<Name> names_;
  std::uint64_t claims_made_ = 0;
  std::size_t actions_left_ = 0;
  std::size_t under_way_ = 0;
  bool active_ = false;
};

}  // namespace kindred::sim
