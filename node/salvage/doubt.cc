#include "node/salvage/doubt.h"

#include <algorithm>

#include "node/repair/removal_records.h"
#include "node/repair/settlement.h"

namespace kindred {
namespace {

// A tombstone is removed only from a key with no value. So a value that the cluster still has, and that the old copy
// shares or replaced, shows that the key was not removed in between. That is no proof for other siblings beside a
// replacement, since a client may have brought its context from the cluster.
//
// What an earlier salvage may have merged proves nothing: a tombstone, or a shared value that is in no doubt itself.
bool continues(const Object& old, const Object& held, const std::function<bool(const Sibling&)>& may_be_deleted) {
  return std::ranges::any_of(held.siblings, [&](const Sibling& sibling) {
    if (sibling.is_deleted()) return false;
    return (old.holds(sibling.dot) && may_be_deleted(sibling)) ||
           (old.siblings.size() == 1 && old.clock.covers(sibling.dot));
  });
}

// Whether a set, map or chat document was made from writes that may have been deleted since, unknown to both sides.
bool has_doubtful_parts(const Object& old, const Object& held,
                        const std::function<bool(const Sibling&)>& may_be_deleted) {
  return std::ranges::any_of(old.clock.latest, [&](Dot dot) {
    return !old.erased.seen.covers(dot) && !old.erased.deletes.covers(dot) && !held.erased.seen.covers(dot) &&
           !old.holds(dot) && may_be_deleted(Sibling{dot});
  });
}

}  // namespace

Origin origin_of(const StoreState& old, std::uint32_t shard, const ClusterView& view,
                 const std::map<NodeId, ClusterId>& former_ids) {
  const auto of = [&view](ClusterId cluster) {
    return cluster == view.config->cluster ? Origin::this_cluster : Origin::another_cluster;
  };
  if (old.cluster != ClusterId{}) return of(old.cluster);
  if (const auto former = former_ids.find(old.owner); former != former_ids.end()) return of(former->second);
  if (old.owner == view.self || is_behind(view, old.owner, shard, 0)) return Origin::this_cluster;
  const auto was_ours = [&](const auto& former) { return former.second == view.config->cluster; };
  const bool unreadable = old.owner == NodeId{};
  return unreadable && std::ranges::all_of(former_ids, was_ours) ? Origin::this_cluster : Origin::unknown;
}

// Each removal raises the epoch of every member's store, and with them the mark. A former member's epoch stands still.
bool is_current(const StoreState& old, std::uint32_t shard, const ClusterView& view) {
  return !is_behind(view, old.owner, shard, old.epoch) &&
         (old.owner == view.self || old.removal_mark == removal_mark(view));
}

ArcsByCopies whole_arcs(const StoreState& old) {
  ArcsByCopies whole = old.owned;
  whole.keep_if(
      [&old](Arc arc, std::uint32_t copies) { return old.is_sure(arc, copies) && !old.doubtful.contains(arc); });
  return whole;
}

Judgement judge_old_copy(const Object& old, Object held, const std::function<bool(const Sibling&)>& may_be_deleted) {
  Judgement judgement;
  Object sound = old;
  if (!continues(old, held, may_be_deleted)) {
    const bool doubtful_parts = has_doubtful_parts(old, held, may_be_deleted);
    for (const Sibling& sibling : old.siblings) {
      if (held.clock.covers(sibling.dot)) continue;
      if (!may_be_deleted(sibling) && !(doubtful_parts && has_parts(sibling))) continue;
      // An old tombstone harms nothing, unless it would turn up beside the value of a key that was made again.
      const auto replaces = [&old](const Sibling& other) { return old.clock.covers(other.dot); };
      if (sibling.is_deleted() && (held.siblings.empty() || std::ranges::any_of(held.siblings, replaces))) continue;
      judgement.quarantine = judgement.quarantine || !sibling.is_deleted();
      std::erase(sound.siblings, sibling);
      // If the clock still covered it, it would count as replaced, and could never be merged from the quarantine.
      sound.clock.retreat_before(sibling.dot);
    }
  }
  if (!sound.well_formed()) return {.quarantine = true};
  if (sound.siblings.empty()) return judgement;
  const std::vector<Sibling> before = held.siblings;
  held.merge(std::move(sound));
  if (held.siblings != before) judgement.to_merge = std::move(held);
  return judgement;
}

}  // namespace kindred
