#pragma once

#include <functional>
#include <vector>

#include "delivery/admin.h"
#include "delivery/courier.h"
#include "delivery/submit.h"
#include "test/sim/world/cluster.h"

namespace kindred::sim {

// The outside service behind every destination.
class Receiver {
 public:
  struct Arrival {
    Duration at{};
    std::string node;
    delivery::Job job;
    std::uint32_t status = 0;
  };
  struct Reaction {
    delivery::Answer answer{200};
    Duration delay = std::chrono::milliseconds(2);  // Past the timeout, the sender never hears the answer.
  };

  // The same cluster, with delivery to this receiver.
  ClusterSpec served_by(ClusterSpec spec);

  // Before the first job.
  void keep_time_by(Scheduler& scheduler) { scheduler_ = &scheduler; }

  // How often each job was answered with success.
  [[nodiscard]] std::map<delivery::JobId, std::size_t> successes() const;

  std::function<Reaction(const delivery::Job&)> react = [](const delivery::Job&) { return Reaction{}; };
  std::vector<Arrival> arrivals;

 private:
  class Sender;

  Scheduler* scheduler_ = nullptr;
};

// What to pass to Machine::ask() or World::await(). All are about one destination.
Request<Ok> defining_destination(delivery::Policy policy);
Request<delivery::Receipt> submitting_job(std::string source, std::string payload, std::string idempotency_key = {});
Request<delivery::DestinationStatus> describing_destination();
Request<delivery::Trail> tracing_job(delivery::JobId id);
Request<std::uint64_t> replaying_jobs();

// Over all members that run.
std::size_t stored_batches(Cluster& cluster);

}  // namespace kindred::sim
