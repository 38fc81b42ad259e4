#include "api/security/login_limiter.h"

#include <algorithm>

namespace kindred {
namespace {

constexpr std::size_t kLargeTable = 10'000;

}  // namespace

bool LoginLimiter::allows(const Client& client, Instant now) const {
  const auto found = full_at_.find(client);
  return found == full_at_.end() || found->second <= now + (kBurst - 1) * kInterval;
}

void LoginLimiter::count(const Client& client, bool user_exists, Instant now) {
  if (now >= next_sweep_) {
    std::erase_if(full_at_, [now](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + kInterval;
  }
  if (!user_exists && full_at_.size() >= kLargeTable && !full_at_.contains(client)) return;
  Instant& full_at = full_at_[client];
  full_at = std::max(full_at, now) + kInterval;
}

}  // namespace kindred
