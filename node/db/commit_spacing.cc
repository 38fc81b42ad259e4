#include "node/db/commit_spacing.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kindred {
namespace {

constexpr std::chrono::duration<double> kCommitHalfLife = std::chrono::seconds(2);
constexpr Duration kWidestSpacing = std::chrono::milliseconds(3);

}  // namespace

void CommitSpacing::note_commit(Instant began, Instant ended, std::size_t writes) {
  const double fading = std::exp2((std::exchange(last_began_, began) - began) / kCommitHalfLife);
  longest_ = std::max<std::chrono::duration<double>>(longest_ * fading, ended - began);
  most_writes_ = std::max(most_writes_ * fading, static_cast<double>(writes));
  last_writes_ = writes;
}

// The largest commit shows how many writers there are. To wait for most of them would leave the processors idle.
Instant CommitSpacing::earliest_start(std::size_t writes) const {
  if (last_writes_ < 2 || static_cast<double>(writes) >= most_writes_ / 2) return last_began_;
  return last_began_ + std::min(std::chrono::duration_cast<Duration>(longest_ / 3), kWidestSpacing);
}

}  // namespace kindred
