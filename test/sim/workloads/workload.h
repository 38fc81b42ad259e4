#pragma once

#include "test/sim/checks/losses.h"

namespace kindred::sim {

// Clients, with a model of what they have been promised. A workload causes no fault and knows of none. It throws
// Failure when a promise is broken.
class Workload {
 public:
  virtual ~Workload() = default;

  // Clients make requests between these two calls, which come once in each round.
  virtual void start() = 0;
  virtual void stop() = 0;

  // Whether every request has had its answer.
  [[nodiscard]] virtual bool idle() const = 0;

  // The operator is about to give these up. It may wait.
  virtual void allow_for(const Losses& /*losses*/) {}

  // Called when all faults have ended and replicas have converged. It may wait.
  virtual void check() = 0;
};

}  // namespace kindred::sim
