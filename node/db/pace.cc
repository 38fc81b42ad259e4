#include "node/db/pace.h"

#include <algorithm>
#include <cmath>

namespace kindred {

void Pace::rest() {
  constexpr double kLeastShare = 1.0 / 16;
  constexpr double kMostFlushesBehind = 2;  // Level 0 then has eight files, and LevelDB delays writes.
  const double urgency = std::max(flush_urgency_.load(), flushes_behind_ / kMostFlushesBehind);
  if (urgency >= 1 || waiting_ > 0 || !used_) return;
  if (threads_.give_way(std::pow(kLeastShare, 1 - urgency))) used_ = false;
}

}  // namespace kindred
