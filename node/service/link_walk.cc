#include "node/service/link_walk.h"

#include <set>

#include "node/runtime/coroutine.h"
#include "node/service/deadline.h"
#include "node/service/service.h"

namespace kindred {
namespace {

constexpr std::size_t kMostSteps = 32;

std::vector<ObjectKey> targets(const std::vector<FoundObject>& reached, const LinkStep& step) {
  std::set<ObjectKey> keys;
  for (const FoundObject& found : reached) {
    for (const Sibling& sibling : found.object.siblings) {
      for (const Link& link : sibling.content.links) {
        if (step.bucket.value_or(link.bucket) != link.bucket || step.tag.value_or(link.tag) != link.tag) continue;
        keys.insert({{.name = link.bucket}, link.key});
      }
    }
  }
  return {keys.begin(), keys.end()};
}

Async<LinkWalk> follow_links(Service& service, std::vector<ObjectKey> keys, std::vector<LinkStep> steps,
                             Deadline deadline) {
  LinkWalk kept;
  std::size_t bytes = 0;
  for (std::size_t taken = 0; taken <= steps.size(); ++taken) {
    const Pages<FoundObject> pages = find_objects(service, std::exchange(keys, {}), deadline);
    Async<Page<FoundObject>> read_all(std::bind_front(gather_pages<FoundObject>, pages));
    Page<FoundObject> reached = co_await std::move(read_all);
    if (taken == 0 && reached.items.empty()) co_return Error{ErrorCode::not_found, "not found"};
    for (const FoundObject& found : reached.items) bytes += found.size();
    if (bytes > kLargestWholeReply) {
      co_return Error{ErrorCode::too_large, "the walk reaches too much for one reply; take fewer steps"};
    }
    if (taken < steps.size()) keys = targets(reached.items, steps[taken]);
    if (taken > 0 && steps[taken - 1].keep) kept.push_back(std::move(reached.items));
  }
  co_return kept;
}

}  // namespace

void walk_links(Service& service, ObjectKey start, std::vector<LinkStep> steps, Duration timeout,
                Callback<LinkWalk> done) {
  if (steps.size() > kMostSteps) {
    return done(Error{ErrorCode::invalid, fmt::format("a link walk may have up to {} steps", kMostSteps)});
  }
  const Deadline deadline(service.shard().loop, timeout);
  follow_links(service, {std::move(start)}, std::move(steps), deadline).then(std::move(done));
}

}  // namespace kindred
