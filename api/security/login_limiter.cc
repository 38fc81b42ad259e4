#include "api/security/login_limiter.h"

#include <algorithm>

namespace kindred {
namespace {

constexpr std::size_t kLargeTable = 10'000;

}  // namespace

bool LoginLimiter::allows(const Guesser& guesser, Instant now) const {
  const auto found = paid_off_.find(guesser);
  return found == paid_off_.end() || found->second <= now + (kBurst - 1) * kInterval;
}

void LoginLimiter::count(const Guesser& guesser, bool user_exists, Instant now) {
  if (now >= next_sweep_) {
    std::erase_if(paid_off_, [now](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + kInterval;
  }
  if (!user_exists && paid_off_.size() >= kLargeTable && !paid_off_.contains(guesser)) return;
  Instant& paid_off = paid_off_[guesser];
  paid_off = std::max(paid_off, now) + kInterval;
}

}  // namespace kindred
