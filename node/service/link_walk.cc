#include "node/service/link_walk.h"

#include <set>

#include "node/service/deadline.h"
#include "node/service/service.h"

namespace kindred {
namespace {

constexpr std::size_t kMostSteps = 32;

struct Walk {
  Service& service;
  std::vector<LinkStep> steps;
  Deadline deadline;
  Callback<LinkWalk> done;
  LinkWalk kept;
  std::size_t bytes = 0;  // Of all that has been reached.
};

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

// `taken` counts the steps that lead to these keys.
void visit(const std::shared_ptr<Walk>& walk, std::vector<ObjectKey> keys, std::size_t taken) {
  const auto go_on = [walk, taken](Result<Page<FoundObject>> reached) {
    if (!reached) return walk->done(reached.error());
    if (taken == 0 && reached->items.empty()) return walk->done(Error{ErrorCode::not_found, "not found"});
    for (const FoundObject& found : reached->items) walk->bytes += found.size();
    if (walk->bytes > kLargestWholeReply) {
      return walk->done(Error{ErrorCode::too_large, "the walk reaches too much for one reply; take fewer steps"});
    }
    const bool arrived = taken == walk->steps.size();
    std::vector<ObjectKey> next = arrived ? std::vector<ObjectKey>() : targets(reached->items, walk->steps[taken]);
    if (taken > 0 && walk->steps[taken - 1].keep) walk->kept.push_back(std::move(reached->items));
    arrived ? walk->done(std::move(walk->kept)) : visit(walk, std::move(next), taken + 1);
  };
  gather_pages<FoundObject>(find_objects(walk->service, std::move(keys), walk->deadline), go_on);
}

}  // namespace

void walk_links(Service& service, ObjectKey start, std::vector<LinkStep> steps, Duration timeout,
                Callback<LinkWalk> done) {
  if (steps.size() > kMostSteps) {
    return done(Error{ErrorCode::invalid, fmt::format("a link walk may have up to {} steps", kMostSteps)});
  }
  const Deadline deadline(service.shard().loop, timeout);
  visit(std::make_shared<Walk>(Walk{service, std::move(steps), deadline, std::move(done)}), {std::move(start)}, 0);
}

}  // namespace kindred
