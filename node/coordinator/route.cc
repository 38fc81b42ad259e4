#include "node/coordinator/route.h"

#include <algorithm>

namespace kindred {

std::vector<RouteEntry> route(const ClusterView& view, const Placement& placement, const BucketId& bucket, Arc arc,
                              const RouteOptions& options) {
  const auto usable = [&](const Member* member) {
    return member != nullptr && view.is_up(member->id) &&
           std::find(options.passed_over.begin(), options.passed_over.end(), member->id) == options.passed_over.end();
  };
  const std::span<const Seat> owners = placement.owners(bucket, arc);
  std::vector<RouteEntry> entries;
  entries.reserve(owners.size());
  bool complete = true;
  for (const Seat seat : owners) {
    const Member* member = view.config->member(seat);
    RouteEntry& entry = entries.emplace_back();
    if (member != nullptr) entry.owner = member->id;
    if (usable(member)) entry.node = member->id;
    complete = complete && entry.node;
  }
  if (complete || !options.sloppy) return entries;

  std::vector<Seat> others = placement.layout.preference_list(arc);
  others.erase(others.begin(), others.begin() + static_cast<std::ptrdiff_t>(owners.size()));
  if (options.self_first && !placement.owns(view.seat, bucket, arc)) {
    std::erase(others, view.seat);
    others.insert(others.begin(), view.seat);
  }
  auto candidate = others.begin();
  for (RouteEntry& entry : entries) {
    while (!entry.node && candidate != others.end()) {
      const Member* member = view.config->member(*candidate++);
      if (usable(member)) entry.node = member->id;
    }
  }
  return entries;
}

}  // namespace kindred
