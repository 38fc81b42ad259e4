#include "delivery/rate_limits.h"

#include <algorithm>

namespace kindred::delivery {
namespace {

constexpr Duration kLateness = std::chrono::milliseconds(10);
constexpr std::uint64_t kMicrosInSecond = 1'000'000;

constexpr std::uint64_t kPeriodsInSecond = 2;
constexpr Duration kPeriod{kMicrosInSecond / kPeriodsInSecond};
constexpr std::uint64_t kGrowth = 3;  // Attempts allowed in one period for each answer in the one before.
constexpr std::uint64_t kSignificantFailures = 8;

}  // namespace

void RateLimiter::spend(Instant now, std::uint64_t rate) {
  if (rate > 0) ready_at_ = std::max(ready_at_, now - kLateness) + Duration((kMicrosInSecond + rate - 1) / rate);
}

void RateLimiter::hold_until(Instant time) { ready_at_ = std::max(ready_at_, time); }

std::uint64_t Ramp::allowance(Instant now) {
  if (now < period_ends_) return allowance_;
  if (allowance_ > 0) {
    const bool room_to_spare = answers_ > failures_ && 2 * (answers_ + failures_) * kPeriodsInSecond < allowance_;
    allowance_ = room_to_spare ? 0 : kLowestRate + kGrowth * answers_ * kPeriodsInSecond;
  }
  begin_period(now);
  return allowance_;
}

void Ramp::record(Instant now, bool answered) {
  const bool healthy = allowance(now) == 0;
  ++(answered ? answers_ : failures_);
  failures_in_a_row_ = answered ? 0 : failures_in_a_row_ + 1;
  failed_share_ += ((answered ? 0.0 : 1.0) - failed_share_) / kSignificantFailures;
  const bool mostly_failing = failures_ >= kSignificantFailures && failures_ > (kGrowth - 1) * answers_;
  if (!healthy || (!mostly_failing && failures_in_a_row_ < 2 * kSignificantFailures)) return;
  allowance_ = kLowestRate + kGrowth * answers_ * kPeriodsInSecond;
  begin_period(now);
}

void Ramp::begin_again(Instant now) {
  allowance_ = kLowestRate;
  begin_period(now);
}

void Ramp::begin_period(Instant now) {
  period_ends_ = now + kPeriod;
  answers_ = failures_ = 0;
}

Duration back_off(const Policy& policy, std::uint32_t failures, std::uint64_t random) {
  Duration wait = policy.first_retry;
  for (std::uint32_t failure = 1; failure < failures && wait < policy.longest_retry; ++failure) wait *= 2;
  wait = std::min(wait, std::max(policy.first_retry, policy.longest_retry));
  return wait - Duration(random % static_cast<std::uint64_t>(wait.count() / 2 + 1));
}

}  // namespace kindred::delivery
