#include "host/inbound_limit.h"

#include <algorithm>

namespace kindred {

std::optional<int> InboundLimit::opened(int descriptor) {
  heard_.erase(descriptor);
  silent_[descriptor] = ++opened_;
  if (silent_.size() + heard_.size() <= most_) return std::nullopt;
  const int oldest = std::ranges::min_element(silent_, {}, [](const auto& entry) { return entry.second; })->first;
  silent_.erase(oldest);
  return oldest;
}

void InboundLimit::closed(int descriptor) {
  silent_.erase(descriptor);
  heard_.erase(descriptor);
}

void InboundLimit::heard_from(int descriptor) {
  if (silent_.erase(descriptor) > 0) heard_.insert(descriptor);
}

}  // namespace kindred
