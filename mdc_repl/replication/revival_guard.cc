#include "mdc_repl/replication/revival_guard.h"

#include <xxhash.h>

#include <algorithm>

#include "node/peer/rpc.h"
#include "node/replica/messages.h"

namespace kindred::replication {
namespace {

// What a shipped object holds that this cluster may have deleted.
struct Suspects {
  std::vector<const Sibling*> own_values;  // Written by this cluster's members.
  VectorClock own_parts;  // Their writes, from which the source has made a later set, map or chat document.
  bool others = false;    // Values that may never have arrived here.

  [[nodiscard]] bool has_own() const { return !own_values.empty() || !own_parts.latest.empty(); }
};

Suspects suspects_in(const ShardContext& shard, const ClusterConfig& source, const ObjectKey& key, const Object& held,
                     const Object& shipped) {
  const ClusterView& view = *shard.view;
  const auto is_own = [&view](Dot dot) { return is_actor_of_member(*view.config, dot.actor); };
  Suspects suspects;
  const WallTime without_source = removed_without(*view.settings, source.cluster, key.bucket);
  for (const Sibling* value : unseen_values_before(without_source, held, shipped)) {
    // The records name no actor of a member, so an unknown actor may be that of a member who has since left.
    suspects.others |= !is_own(value->dot) && (!is_actor_of_member(source, value->dot.actor) ||
                                               may_have_covered(*view.settings, source.cluster, key.bucket, *value));
  }

  // This cluster's own writes can come back by any way, so for them every removal counts.
  if (std::ranges::none_of(shipped.clock.latest, is_own)) return suspects;
  const WallTime horizon = horizon_of(shard, key.bucket).written;
  for (const Sibling* value : unseen_values_before(horizon, held, shipped)) {
    if (!is_own(value->dot)) continue;
    const Coverage coverage = coverage_of_own(*view.settings, value->dot);
    if (coverage == Coverage::covered) suspects.own_values.push_back(value);
    suspects.others |= coverage == Coverage::unknown;
  }
  if (horizon == WallTime() || std::ranges::none_of(shipped.siblings, has_parts)) return suspects;
  for (const Dot dot : shipped.clock.latest) {
    if (!is_own(dot) || shipped.holds(dot) || held.clock.counter_of(dot.actor) > 0) continue;
    if (shipped.erased.seen.covers(dot) || shipped.erased.deletes.covers(dot)) continue;  // The source saw the delete.
    const Coverage coverage = coverage_of_own(*view.settings, dot);
    if (coverage == Coverage::covered) suspects.own_parts.add(dot);
    suspects.others |= coverage == Coverage::unknown;
  }
  return suspects;
}

// The merge of all members' copies of one key, and how far their answers can be trusted.
struct ClusterCopies {
  Object held;
  bool heard_all = true;
  WallTime filled_at;  // The latest of any member's store.
};

Async<Ok> ask_member(ShardContext& shard, const ObjectKey& key, Target member, bool is_owner, ClusterCopies& copies) {
  return Async<Ok>([&shard, &key, member, is_owner, &copies](const Callback<Ok>& done) {
    // Not async_call(), since a report's object lasts only while this callback runs.
    shard.rpc.call(member, ReadCopy{key, true},
                   on_success<CopyReport>(done, [is_owner, &copies, done](const CopyReport& report) {
                     copies.heard_all = copies.heard_all && (report.sure || !is_owner);
                     copies.filled_at = std::max(copies.filled_at, report.filled_at);
                     Result<Object> copy = report.object.empty() ? Object{} : codec::decode<Object>(report.object);
                     if (!copy) return done(copy.error());
                     copies.held.merge(*std::move(copy));
                     done(Ok{});
                   }));
  });
}

// Stand-ins are asked before owners, so a copy that is being handed over is seen in one round or the other.
Async<ClusterCopies> read_from_all_members(ShardContext& shard, std::shared_ptr<const ClusterConfig> config,
                                           ObjectKey key) {
  ClusterCopies copies;
  const Arc arc = config->arc_of(key);
  bool owners = false;
  const auto ask = [&](std::size_t index) {
    const Member& member = config->members[index];
    if (config->placement.owns(member.seat, key.bucket, arc) != owners) return ready<Ok>(Ok{});
    if (shard.view->is_up(member.id)) return ask_member(shard, key, {member.id, arc % member.shards}, owners, copies);
    copies.heard_all = false;
    return ready<Ok>(Ok{});
  };
  co_await for_each_index(config->members.size(), config->members.size(), ask);
  owners = true;
  co_await for_each_index(config->members.size(), config->members.size(), ask);
  co_return copies;
}

// A store is filled after it has lost writes, and when its arcs' owners have changed, perhaps by force.
bool may_have_been_lost(const Suspects& suspects, WallTime filled_at) {
  if (filled_at == WallTime()) return false;
  return !suspects.own_parts.latest.empty() ||
         std::ranges::any_of(suspects.own_values, [=](const Sibling* value) { return value->written <= filled_at; });
}

// Its dot follows from what it replaces, so shipments of the same object give the same tombstone.
Sibling tombstone_for(const Object& shipped, WallTime now) {
  const std::string clock = codec::encode(shipped.clock);
  return {.dot = {ActorId{XXH3_64bits(clock.data(), clock.size())}, 1},
          .written = std::max(now, shipped.last_written().written + Duration(1)),
          .kind = Sibling::Kind::tombstone};
}

Object delete_again(Object held, const Object& shipped, const Suspects& suspects, WallTime now) {
  Object rest = shipped;
  VectorClock deleted = suspects.own_parts;
  for (const Sibling* value : suspects.own_values) {
    std::erase(rest.siblings, *value);
    deleted.add(value->dot);
  }
  held.merge(std::move(rest));
  if (!held.siblings.empty() && suspects.own_parts.latest.empty()) return held;
  Sibling tombstone = tombstone_for(shipped, now);
  held.erased.join({deleted, {{tombstone.dot}}});
  held.put({}, {std::move(tombstone)});
  return held;
}

Result<Screened> decide(const ShardContext& shard, const ClusterConfig& source, const ObjectKey& key,
                        const Object& shipped, ClusterCopies copies) {
  const Suspects suspects = suspects_in(shard, source, key, copies.held, shipped);
  if (suspects.others || may_have_been_lost(suspects, copies.filled_at)) {
    return Error{ErrorCode::conflict,
                 "the destination may have deleted it while it was not replicated; delete it here too, or send it "
                 "anyway with `kindred replication sync NAME --revive-deleted`"};
  }
  if (suspects.has_own() && (!copies.heard_all || shard.view->config->phase != MovePhase::none)) {
    return Error{ErrorCode::conflict,
                 "the destination can tell whether it deleted this only when all its members are up and filled"};
  }
  return Screened{delete_again(std::move(copies.held), shipped, suspects, shard.latest_time()), suspects.has_own()};
}

}  // namespace

bool may_revive(const ShardContext& shard, const ClusterConfig& source, const ObjectKey& key, const Object& held,
                const Object& shipped) {
  const Suspects suspects = suspects_in(shard, source, key, held, shipped);
  return suspects.others || suspects.has_own();
}

Async<Screened> screen(ShardContext& shard, ClusterConfig source, ObjectKey key, Object shipped) {
  const std::shared_ptr<const ClusterConfig> config = shard.view->config;
  const Instant began = shard.loop.now();
  ClusterCopies copies = co_await read_from_all_members(shard, config, key);
  // Tombstone removal assumes that no value is in flight for longer, so a later one could revive a deleted key.
  if (shard.view->config != config || shard.loop.now() - began > kLongestHold) {
    co_return Error{ErrorCode::unavailable, "the destination is too busy to check for deleted keys"};
  }
  co_return decide(shard, source, key, shipped, std::move(copies));
}

}  // namespace kindred::replication
