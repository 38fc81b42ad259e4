#include "node/service/preflist.h"

#include <algorithm>

#include "node/service/service.h"
#include "node/view/view.h"

namespace kindred {

Result<std::vector<PreflistEntry>> preflist_of(Service& service, const ObjectKey& key) {
  const Result<BucketRules> rules = service.rules_for(key);
  if (!rules) return rules.error();
  const ClusterView& view = *service.shard().view;
  const Arc arc = view.config->arc_of(key);
  const std::span<const Seat> owners = view.config->placement.owners(key.bucket, arc);
  std::vector<PreflistEntry> entries;
  for (const Seat seat : view.config->placement.layout.preference_list(arc)) {
    const Member* member = view.config->member(seat);
    if (member == nullptr || !view.is_up(member->id)) continue;
    entries.push_back({arc, member->name, std::ranges::count(owners, seat) > 0});
    if (entries.size() == owners.size()) break;
  }
  // An entry that is repeated stands in for an owner that is down, or else for a copy that has no member of its own.
  for (std::size_t repeated = 0; !entries.empty() && entries.size() < rules->n_val; ++repeated) {
    PreflistEntry again = entries[repeated];
    again.owner = again.owner && entries.size() >= owners.size();
    entries.push_back(std::move(again));
  }
  return entries;
}

}  // namespace kindred
