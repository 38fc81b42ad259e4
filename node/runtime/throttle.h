#pragma once

#include <algorithm>
#include <cstdint>

#include "node/runtime/loop.h"

namespace kindred {

// Holds background work to a number of bytes a second. Work spends first, and waits before its next step.
class Throttle {
 public:
  // A rate of zero is no limit.
  Throttle(Loop& loop, std::uint64_t bytes_per_second) : loop_(loop), rate_(bytes_per_second) {}

  void set_rate(std::uint64_t bytes_per_second) { rate_ = bytes_per_second; }

  void spend(std::uint64_t bytes) {
    constexpr Duration kSavedUp = std::chrono::milliseconds(50);
    if (rate_ > 0) paid_at_ = std::max(paid_at_, loop_.now() - kSavedUp) + Duration(bytes * 1'000'000 / rate_);
  }

  // How much to do between waits, so that the flow is smooth.
  [[nodiscard]] std::uint64_t step(std::uint64_t most) const {
    return rate_ == 0 ? most : std::min(most, rate_ / 20 + 1);
  }

  void when_paid(Task task) { loop_.after(std::max(paid_at_ - loop_.now(), Duration::zero()), std::move(task)); }

 private:
  Loop& loop_;
  std::uint64_t rate_;
  Instant paid_at_{};
};

}  // namespace kindred
