#include "mdc_repl/replication/intake.h"

#include <algorithm>

#include "mdc_repl/replication/definitions.h"
#include "mdc_repl/replication/revival_guard.h"
#include "node/coordinator/write.h"
#include "node/repair/destination.h"
#include "node/runtime/async.h"

namespace kindred::replication {

Intake::Intake(LinkedClusters& clusters, Store& store, Replica& replica)
    : shard_(clusters.local()), clusters_(clusters), store_(store), replica_(replica) {
  Rpc& rpc = clusters_.remote().rpc;
  rpc.serve<Shipment>([this](NodeId from, Shipment shipment, const Callback<Shipment::Reply>& reply) {
    take(from, std::move(shipment), reply);
  });
  rpc.serve<GetDigests>([this](NodeId, const GetDigests& request, const Callback<GetDigests::Reply>& reply) {
    if (store_.halted()) return reply(*store_.halted());
    GetDigests::Reply digests;
    for (const auto& [arc, fewest] : request.scopes)
      digests.push_back(store_.summaries().replicated(arc, fewest).digest);
    store_.when_durable(Durability::configured, then_say(std::move(digests), reply));
  });
  serve_offers(clusters_.remote(), store_);
}

void Intake::take(NodeId from, Shipment shipment, const Callback<std::vector<Rejection>>& reply) {
  const LinkedCluster* source = clusters_.cluster_of(from);
  if (source == nullptr || !source->incoming || !shard_.view->ready()) {
    return reply(Error{ErrorCode::unavailable, shard_.options.name + " is starting, or does not know the link yet"});
  }
  if (const Status able = replica_.can_apply(RoomFor::deletes); !able) return reply(able.error());

  auto rejections = std::make_shared<std::vector<Rejection>>();
  // Every job starts before for_each_index() returns, so it may refer to local variables.
  const auto take_one = [&](std::size_t index, const Callback<Ok>& next) {
    admit(source->config, std::move(shipment.objects[index]), shipment.revive_deleted,
          on_success<Refused>(next, [rejections, index, next](const Refused& refused) {
            if (refused) rejections->push_back({static_cast<std::uint32_t>(index), *refused});
            next(Ok{});
          }));
  };
  for_each_index(shipment.objects.size(), shipment.objects.size(), take_one,
                 on_success<Ok>(reply, [rejections, reply](Ok) { reply(*rejections); }));
}

template <typename T>
void Intake::with_outline(const ObjectKey& key, const Callback<T>& done, std::function<void(const Object&)> next) {
  store_.fetching<OpenCopy>([this, key] { return store_.open_copy(key, Detail::outline); })
      .then(on_success<OpenCopy>(done, [next = std::move(next)](const OpenCopy& copy) { next(copy.object); }));
}

void Intake::admit(const ClusterConfig& source, ShippedObject shipped, bool revive, const Callback<Refused>& done) {
  Result<Object> object = inspect(source, shipped);
  if (!object && object.error().code == ErrorCode::unavailable) return done(object.error());
  if (!object) return done(Refused(object.error().message));

  // The first check spares nearly every object the read of its copy.
  const ObjectKey& key = shipped.key;
  if (revive || !may_revive(shard_, source, key, {}, *object)) {
    return merge(std::move(shipped.key), *std::move(object), source.cluster, done);
  }
  with_outline<Refused>(key, done, [this, source, key, object = *std::move(object), done](const Object& held) {
    may_revive(shard_, source, key, held, object) ? screen_and_merge(source, key, object, done)
                                                  : merge(key, object, source.cluster, done);
  });
}

void Intake::screen_and_merge(const ClusterConfig& source, const ObjectKey& key, Object object,
                              const Callback<Refused>& done) {
  screen(shard_, source, key, std::move(object))
      .then([this, key, origin = source.cluster, done](Result<Screened> screened) {
        if (screened) return merge(key, std::move(screened->object), screened->changed ? ClusterId{} : origin, done);
        if (screened.error().code != ErrorCode::conflict) return done(screened.error());
        done(Refused(screened.error().message));
      });
}

void Intake::delete_again(NodeId holder, const ObjectKey& key, Object values, const Callback<bool>& done) {
  const LinkedCluster* other = clusters_.cluster_of(holder);
  if (other == nullptr || !store_.group_of(key.bucket).replicated || !quorum_for(key)) return done(false);
  // What remains is either deleted or held here, so no value without its content can be merged.
  const WallTime horizon = removed_without(*shard_.view->settings, other->config.cluster, key.bucket);
  Object old;
  for (Sibling& value : values.siblings) {
    if (value.written <= horizon && is_actor_of_member(*shard_.view->config, value.dot.actor) &&
        coverage_of_own(*shard_.view->settings, value.dot) == Coverage::covered)
      old.put({}, {std::move(value)});
  }
  with_outline<bool>(key, done, [this, other = other->config, key, old = std::move(old), done](const Object& held) {
    if (!may_revive(shard_, other, key, held, old)) return done(false);
    screen(shard_, other, key, old).then([this, key, done](Result<Screened> screened) {
      if (!screened) return screened.error().code == ErrorCode::conflict ? done(true) : done(screened.error());
      if (!screened->changed) return done(false);
      merge(key, std::move(screened->object), {}, on_success<Refused>(done, [done](const Refused&) { done(true); }));
    });
  });
}

void Intake::merge(ObjectKey key, Object object, ClusterId origin, const Callback<Refused>& done) {
  const Result<WriteQuorum> quorum = quorum_for(key);
  if (!quorum) return done(quorum.error());
  const Status able = replica_.can_apply(room_for(object));
  // The objects before it in the shipment may have filled the queue, and would do so again if it were sent again.
  if (!able && able.error().code == ErrorCode::overload) {
    auto again = [this, key = std::move(key), object = std::move(object), origin, done](Ok) mutable {
      merge(std::move(key), std::move(object), origin, done);
    };
    return store_.when_durable(Durability::configured, on_success<Ok>(done, std::move(again)));
  }
  if (!able) return done(able.error());
  write_here(writes_,
             {.key = std::move(key),
              .mutation = Absorb{.object = std::move(object), .refuse_loss = true},
              .quorum = *quorum,
              .timeout = kCallTimeout,
              .origin = origin},
             [done](const Result<WriteResult>& written) {
               if (written) return done(Refused());
               if (written.error().code != ErrorCode::conflict) return done(written.error());
               done(Refused(written.error().message));
             });
}

// Decodes and validates a shipped object. ErrorCode::unavailable means that the source should send it again later.
Result<Object> Intake::inspect(const ClusterConfig& source, const ShippedObject& shipped) {
  const BucketId& bucket = shipped.key.bucket;
  if (const Status same = check_same_type(source, *shard_.view->config, bucket.type); !same) return same.error();
  if (!store_.group_of(bucket).replicated) {
    return Error{ErrorCode::conflict, "its bucket has repl=false at the destination; set it to true there"};
  }
  Result<Object> object = codec::decode<Object>(shipped.object);
  if (!object || object->siblings.empty()) return Error{ErrorCode::damaged, "it is malformed; write it again"};
  return object;
}

Result<WriteQuorum> Intake::quorum_for(const ObjectKey& key) const {
  const ClusterView& view = *shard_.view;
  const ClusterConfig& config = *view.config;
  const Arc arc = config.arc_of(key);
  if (!shard_.holds(arc) || !config.placement.owns(view.seat, key.bucket, arc)) {
    return Error{ErrorCode::unavailable, shard_.options.name + " no longer owns " + describe(key)};
  }
  const auto reachable_majority = [&](const Placement& placement) {
    const std::span<const Seat> owners = placement.owners(key.bucket, arc);
    const std::size_t up = std::ranges::count_if(owners, [&](Seat seat) {
      const Member* owner = config.member(seat);
      return owner != nullptr && view.is_up(owner->id);
    });
    return static_cast<std::uint32_t>(std::clamp<std::size_t>(up, 1, majority_of(owners.size())));
  };
  const std::uint32_t w = reachable_majority(config.placement);
  return WriteQuorum{.w = config.other ? std::min(w, reachable_majority(*config.other)) : w, .sloppy = false};
}

}  // namespace kindred::replication
