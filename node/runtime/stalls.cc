#include "node/runtime/stalls.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace kindred {

void Stalls::keep(Stall stall) {
  constexpr std::size_t kMostKept = 256;
  if (latest_.size() == kMostKept) latest_.pop_front();
  latest_.push_back(stall);
  if (listener_) listener_(stall);
}

std::string Stalls::describe_since(Instant start) const {
  std::vector<Stall> longest;
  for (auto stall = latest_.rbegin(); stall != latest_.rend() && stall->ended > start; ++stall) {
    const auto same = std::ranges::find(longest, stall->cause, &Stall::cause);
    if (same == longest.end()) {
      longest.push_back(*stall);
    } else if (same->took < stall->took) {
      *same = *stall;
    }
  }
  std::ranges::stable_sort(longest, std::greater(), &Stall::took);
  std::vector<std::string> parts(longest.size());
  std::ranges::transform(longest, parts.begin(), [](const Stall& stall) { return describe(stall); });
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe(const Stall& stall) {
  return fmt::format("{} took {} ms", stall.cause, stall.took / std::chrono::milliseconds(1));
}

}  // namespace kindred
