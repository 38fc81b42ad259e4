#include "node/service/preflist.h"

#include <algorithm>

#include "node/service/service.h"
#include "node/view/view.h"

namespace kindred {

Result<std::vector<PreflistEntry>> preflist_of(Service& service, const ObjectKey& key) {
  if (auto rules = service.rules_for(key); !rules) return rules.error();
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
  return entries;
}

}  // namespace kindred
