#include "node/monitor/outlier_tracker.h"

#include <algorithm>
#include <utility>

#include "chat/kinds.h"
#include "node/replica/replica.h"
#include "node/view/stored_properties.h"

namespace kindred {
namespace {

constexpr std::uint64_t kCheckedBytesPerSecond = 4 * kMiB;

// A sibling with a lineage was read when it was stored.
std::size_t unreadable_siblings(const ClusterView& view, const ObjectKey& key, const Object& object) {
  const chat::Format* format = chat::format_named(document_kind(stored_properties(view, key.bucket)));
  if (format == nullptr) return 0;
  return std::ranges::count_if(object.siblings, [format](const Sibling& sibling) {
    return sibling.kind == Sibling::Kind::value && sibling.lineage.empty() &&
           !chat::decode(*format, sibling.content.value);
  });
}

// The visitor runs off the loop, so it shares `found` and copies the view.
ObjectVisitor measuring(const ClusterView& view, std::shared_ptr<Outliers> found) {
  return [view, found = std::move(found)](const ObjectKey& key, const Object& object) {
    found->offer(key, object);
    if (const std::size_t count = unreadable_siblings(view, key, object)) found->unreadable.offer(key, count);
  };
}

}  // namespace

OutlierTracker::OutlierTracker(ShardContext& shard, Store& store, Replica& replica) : shard_(shard), store_(store) {
  replica.on_applied(
      [this](const ObjectKey& key, const OpenCopy& copy, ClusterId) { recent_.offer(key, copy.object); });
  shard_.view.subscribe([this](const ClusterView& before) {
    const ClusterView& view = *shard_.view;
    if (!view.ready() || (before.ready() && !may_differ(IndexedProperty::document_kind, before, view))) return;
    if (const std::string kinds = document_kinds(view); std::exchange(document_kinds_, kinds) != kinds)
      on_scrub_wanted_();
  });
}

Async<ScrubStep> OutlierTracker::scrub_and_measure(std::string position, std::uint64_t bytes) {
  const auto found = std::make_shared<Outliers>();
  ScrubStep step = co_await scrub(store_, std::move(position), bytes, measuring(*shard_.view, found));
  recent_.merge(*found);
  co_return step;
}

Async<Outliers> OutlierTracker::report() {
  if (next_check_ != Instant::max()) known_.merge(std::exchange(recent_, {}));
  if (shard_.loop.now() < next_check_) co_return known_;
  next_check_ = Instant::max();
  std::vector<ObjectKey> keys;
  for (const Ranking* ranking : {&known_.largest, &known_.most_siblings, &known_.unreadable}) {
    for (const RankedKey& ranked : ranking->keys) keys.push_back(ranked.key);
  }
  const auto found = std::make_shared<Outliers>();
  const Result<std::uint64_t> bytes = co_await attempt(visit_objects(store_, keys, measuring(*shard_.view, found)));
  if (bytes) known_ = *found;
  next_check_ = shard_.loop.now() + Duration((bytes ? *bytes : 0) * 1'000'000 / kCheckedBytesPerSecond);
  co_return known_;
}

}  // namespace kindred
