#pragma once

#include <mutex>
#include <optional>

#include "base/result.h"
#include "client/types/requests.h"

namespace kindred::client {

class Transport;

// The cluster's time, carried forward on the steady clock between readings. Thread-safe.
class ClusterClock {
 public:
  ClusterClock(Transport& transport, Duration refresh_interval)
      : transport_(transport), refresh_interval_(refresh_interval) {}

  // Once there is a reading, one caller in each interval waits briefly for a fresh one.
  Result<ClusterTime> read(Instant deadline);

 private:
  struct Reading {
    ClusterTime time;
    Instant taken;
  };

  Result<Reading> ask(Instant deadline);

  Transport& transport_;
  const Duration refresh_interval_;
  std::mutex mutex_;
  std::optional<Reading> last_;
  Instant refresh_due_;
};

}  // namespace kindred::client
