#include "mdc_repl/replication/revival_guard.h"

#include <xxhash.h>

#include <algorithm>

#include "node/replica/messages.h"
#include "node/runtime/async.h"

namespace kindred::replication {
namespace {

struct Suspects {
  std::vector<Dot> own;  // Written by this cluster's members.
  bool others = false;
};

Suspects suspects_in(const ClusterView& view, const ClusterConfig& source, const ObjectKey& key, const Object& held,
                     const Object& shipped) {
  Suspects suspects;
  const WallTime horizon = removed_without(*view.settings, source.cluster, key.bucket);
  for (const Sibling* value : unseen_values_before(horizon, held, shipped)) {
    if (is_actor_of_member(*view.config, value->dot.actor)) {
      // The only copy may have been lost with a damaged store, of which the other members would have no trace.
      const bool may_be_lost = view.config->members.size() > 1 && view.config->placement.copies.of(key.bucket) == 1;
      if (!may_be_lost) suspects.own.push_back(value->dot);
      suspects.others = suspects.others || may_be_lost;
    } else if (!is_actor_of_member(source, value->dot.actor) ||
               may_have_covered(*view.settings, source.cluster, key.bucket, *value)) {
      // The records name no actor of a member, so an unknown actor may be that of a member who has since left.
      suspects.others = true;
    }
  }
  return suspects;
}

// Its dot follows from what it replaces, so shipments of the same object give the same tombstone.
Sibling tombstone_for(const Object& shipped, WallTime now) {
  const std::string clock = codec::encode(shipped.clock);
  return {.dot = {ActorId{XXH3_64bits(clock.data(), clock.size())}, 1},
          .written = std::max(now, shipped.winner().written + Duration(1)),
          .deleted = true};
}

class Screening : public std::enable_shared_from_this<Screening> {
 public:
  Screening(ShardContext& shard, ClusterConfig source, ObjectKey key, Object shipped, bool revive)
      : shard_(shard),
        source_(std::move(source)),
        key_(std::move(key)),
        shipped_(std::move(shipped)),
        revive_(revive) {}

  // Stand-ins are asked before owners, so a copy that is being handed over is seen in one round or the other.
  void start(const Callback<Screened>& done) {
    const Callback<Ok> judge = on_success<Ok>(done, [self = shared_from_this(), done](Ok) { done(self->verdict()); });
    ask(false, on_success<Ok>(done, [this, judge](Ok) { ask(true, judge); }));
  }

 private:
  void ask(bool owners, Callback<Ok> done) {
    const Arc arc = config_->arc_of(key_);
    const auto ask_member = [this, arc, owners](std::size_t index, const Callback<Ok>& next) {
      const Member& member = config_->members[index];
      if (config_->placement.owns(member.seat, key_.bucket, arc) != owners) return next(Ok{});
      if (!shard_.view->is_up(member.id)) {
        heard_all_ = false;
        return next(Ok{});
      }
      shard_.rpc.call(
          {member.id, arc % member.shards}, ReadCopy{key_, true},
          on_success<CopyReport>(next, [this, owners, next](const CopyReport& report) { next(take(report, owners)); }));
    };
    for_each_index(config_->members.size(), config_->members.size(), ask_member, std::move(done));
  }

  Status take(const CopyReport& report, bool is_owner) {
    heard_all_ = heard_all_ && (report.sure || !is_owner);
    if (report.object.empty()) return Ok{};
    Result<Object> copy = codec::decode<Object>(report.object);
    if (!copy) return copy.error();
    held_.merge(*std::move(copy));
    return Ok{};
  }

  Result<Screened> verdict() {
    // Tombstone removal waits only so long for old values that are on their way.
    if (shard_.view->config != config_ || shard_.loop.now() - began_ > kLongestHold) {
      return Error{ErrorCode::unavailable, "the destination is too busy to check for deleted keys"};
    }
    const Suspects suspects = suspects_in(*shard_.view, source_, key_, held_, shipped_);
    if (suspects.others && !revive_) {
      return Error{ErrorCode::conflict,
                   "the destination may have deleted it while it was not replicated; delete it here too, or send it "
                   "anyway with `kindred replication sync NAME --revive-deleted`"};
    }
    if (!suspects.own.empty() && (!heard_all_ || config_->phase != MovePhase::none)) {
      return Error{ErrorCode::conflict,
                   "the destination can tell whether it deleted this only when all its members are up and filled"};
    }
    Object object = shipped_;
    std::erase_if(object.siblings, [&](const Sibling& s) { return std::ranges::count(suspects.own, s.dot) > 0; });
    held_.merge(std::move(object));
    if (held_.siblings.empty()) held_.put({}, {tombstone_for(shipped_, shard_.latest_time())});
    return Screened{std::move(held_), !suspects.own.empty()};
  }

  ShardContext& shard_;
  const std::shared_ptr<const ClusterConfig> config_ = shard_.view->config;
  const Instant began_ = shard_.loop.now();
  const ClusterConfig source_;
  const ObjectKey key_;
  const Object shipped_;
  const bool revive_;
  Object held_;
  bool heard_all_ = true;
};

}  // namespace

bool may_revive(const ClusterView& view, const ClusterConfig& source, const ObjectKey& key, const Object& held,
                const Object& shipped) {
  const Suspects suspects = suspects_in(view, source, key, held, shipped);
  return suspects.others || !suspects.own.empty();
}

void screen(ShardContext& shard, const ClusterConfig& source, const ObjectKey& key, Object shipped, bool revive,
            const Callback<Screened>& done) {
  std::make_shared<Screening>(shard, source, key, std::move(shipped), revive)->start(done);
}

}  // namespace kindred::replication
