#include "node/service/admission_quota.h"

#include <algorithm>
#include <utility>

namespace kindred {
namespace {

constexpr std::size_t kRequestsBetweenCalmRounds = 256;

// A round is crowded if its probe waited this long among this many requests. Where there are fewer, something else is
// slow, and refusing them would not help.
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
  // As after a pause, when the queue is long but needs no help.
  const bool is_draining = waited < std::exchange(last_wait_, waited) * 2 / 3;
  if (quota_) {
    const bool refused = arrived_ > *quota_;
    if (refused) last_refusal_ = now;
    if (waited > kTargetWait) {
      quota_ = std::max(kLeastQuota, *quota_ - *quota_ / 8);
    } else if (refused) {
      *quota_ += *quota_ / 16;
    }
    if (now - last_refusal_ > kStandingTime) quota_.reset();
  } else if (is_draining || waited < kCrowdedWait || std::max(arrived_, under_way) < kCrowdedRequests) {
    crowded_rounds_ = 0;
  } else if (++crowded_rounds_ == 1) {
    crowded_since_ = now;
  } else if (crowded_rounds_ >= kStandingRounds && now - crowded_since_ >= kStandingTime) {
    quota_ = std::max(kLeastQuota, static_cast<std::size_t>(arrived_ * kTargetWait / waited));
    crowded_rounds_ = 0;
    last_refusal_ = now;
  }
  arrived_ = 0;
}

}  // namespace kindred
