#include "node/service/admission_quota.h"

#include <algorithm>
#include <utility>

namespace kindred {
namespace {

constexpr std::size_t kRequestsBetweenCalmRounds = 256;

// A round is crowded if its probe waited this long among this many requests. Where there are fewer, something else is
// slow, and refusing them would not help. Once a round has been crowded, half as many will do: a node whose peers
// refuse has fewer, and would otherwise keep its own queue for good.
constexpr Duration kCrowdedWait = std::chrono::milliseconds(25);
constexpr std::size_t kCrowdedRequests = 400;

// Rounds must be crowded for this long, and so many that one long pause is not enough.
constexpr Duration kStandingTime = std::chrono::milliseconds(300);
constexpr std::size_t kStandingRounds = 4;

// A request waits about as long as one to three probes, and a refusal for less than one.
constexpr Duration kTargetWait = std::chrono::milliseconds(15);
constexpr std::size_t kLeastQuota = 64;

}  // namespace

bool AdmissionQuota::wants_round() const {
  return quota_ || crowded_rounds_ > 0 || arrived_ >= kRequestsBetweenCalmRounds;
}

void AdmissionQuota::end_round(Duration waited, std::size_t under_way, Instant now) {
  if (quota_) {
    adjust_quota(waited, now);
  } else if (queue_stands(waited, std::max(arrived_, under_way), now)) {
    quota_ = std::max(kLeastQuota, static_cast<std::size_t>(arrived_ * kTargetWait / waited));
    crowded_rounds_ = 0;
    last_refusal_ = now;
  }
  arrived_ = 0;
}

// On busy processors waits vary twofold from round to round, so one that is not crowded only takes one off the count.
// After a pause the queue is long but needs no help, and its waits soon fall by more than that.
bool AdmissionQuota::queue_stands(Duration waited, std::size_t requests, Instant now) {
  if (waited <= kTargetWait) crowded_rounds_ = 0;
  longest_wait_ = crowded_rounds_ == 0 ? waited : std::max(longest_wait_, waited);
  const std::size_t crowd = crowded_rounds_ == 0 ? kCrowdedRequests : kCrowdedRequests / 2;
  if (waited < std::max(kCrowdedWait, longest_wait_ / 2) || requests < crowd) {
    if (crowded_rounds_ > 0) --crowded_rounds_;
    return false;
  }
  if (++crowded_rounds_ == 1) crowded_since_ = now;
  return crowded_rounds_ >= kStandingRounds && now - crowded_since_ >= kStandingTime;
}

void AdmissionQuota::adjust_quota(Duration waited, Instant now) {
  const bool refused = arrived_ > *quota_;
  if (refused) last_refusal_ = now;
  if (waited > kTargetWait) {
    quota_ = std::max(kLeastQuota, *quota_ - *quota_ / 8);
  } else if (refused) {
    *quota_ += *quota_ / 16;
  }
  if (now - last_refusal_ > kStandingTime) quota_.reset();
}

}  // namespace kindred
