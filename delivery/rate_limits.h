#pragma once

#include <cstdint>

#include "delivery/destination.h"

// When the next attempt may begin. All of it is pure.
namespace kindred::delivery {

// Spaces attempts evenly. It makes up for a late timer, but saves up no burst beyond a hundredth of a second's worth.
class RateLimiter {
 public:
  [[nodiscard]] Instant ready_at() const { return ready_at_; }

  // A rate of zero is no limit.
  void spend(Instant now, std::uint64_t rate);
  void hold_until(Instant time);

 private:
  Instant ready_at_{};
};

// A circuit breaker with slow start. A destination that mostly fails is held to a low rate, which grows with each final
// answer. So one that recovers is not flooded, and one source's failing jobs do not starve the other sources.
class Ramp {
 public:
  static constexpr std::uint64_t kLowestRate = 25;

  // Attempts in a second, or zero while the destination is healthy.
  std::uint64_t allowance(Instant now);

  // `answered` is false if the job is to be tried again.
  void record(Instant now, bool answered);

  void begin_again(Instant now);

  // Whether most of the latest attempts failed, however long ago. A destination that is only ramping up is not failing.
  [[nodiscard]] bool failing() const { return failed_share_ > 0.5; }

 private:
  void begin_period(Instant now);

  Instant period_ends_{};
  std::uint64_t answers_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t failures_in_a_row_ = 0;  // Slow timeouts may be too few in any one period to count.
  std::uint64_t allowance_ = 0;
  double failed_share_ = 0;  // A moving average.
};

// The wait after a job has failed this often: between half of a doubling time and all of it.
[[nodiscard]] Duration back_off(const Policy& policy, std::uint32_t failures, std::uint64_t random);

}  // namespace kindred::delivery
