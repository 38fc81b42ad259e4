#include "mdc_repl/replication/intake.h"

#include <algorithm>

#include "mdc_repl/replication/definitions.h"
#include "node/coordinator/write.h"
#include "node/repair/destination.h"
#include "node/runtime/async.h"

namespace kindred::replication {

Intake::Intake(Border& border, Store& store, Replica& replica)
    : shard_(border.home()), border_(border), store_(store), replica_(replica) {
  Rpc& rpc = border_.abroad().rpc;
  rpc.serve<Shipment>([this](NodeId from, Shipment shipment, const Callback<Shipment::Reply>& reply) {
    take(from, std::move(shipment), reply);
  });
  rpc.serve<GetDigests>([this](NodeId, const GetDigests& request, const Callback<GetDigests::Reply>& reply) {
    if (store_.halted()) return reply(*store_.halted());
    GetDigests::Reply digests;
    for (const auto& [arc, fewest] : request.scopes)
      digests.push_back(store_.summaries().replicated(arc, fewest).digest);
    store_.database().when_durable(Durability::configured, then_say(std::move(digests), reply));
  });
  serve_offers(border_.abroad(), store_);
}

void Intake::take(NodeId from, Shipment shipment, const Callback<std::vector<Rejection>>& reply) {
  const Neighbour* source = border_.cluster_of(from);
  if (source == nullptr || !source->incoming || !shard_.view->ready()) {
    return reply(Error{ErrorCode::unavailable, shard_.options.name + " is starting, or does not know the link yet"});
  }
  if (const Status able = replica_.can_apply(); !able) return reply(able.error());

  auto rejections = std::make_shared<std::vector<Rejection>>();
  // All of these start in this task.
  const auto merge = [&](std::size_t index, const Callback<Ok>& next) {
    ShippedObject& shipped = shipment.objects[index];
    Result<Object> object = inspect(source->chart, shipped);
    if (!object && object.error().code != ErrorCode::unavailable) {
      rejections->push_back({static_cast<std::uint32_t>(index), object.error().message});
      return next(Ok{});
    }
    const Result<WriteQuorum> quorum = object ? quorum_for(shipped.key) : object.error();
    if (!quorum) return next(quorum.error());
    origin_ = source->chart.cluster;
    write_here(writes_, {std::move(shipped.key), Absorb{std::move(*object)}, *quorum, kCallTimeout},
               on_success<WriteResult>(next, [next](const WriteResult&) { next(Ok{}); }));
    origin_ = {};
  };
  for_each_index(shipment.objects.size(), shipment.objects.size(), merge,
                 on_success<Ok>(reply, [rejections, reply](Ok) { reply(*rejections); }));
}

// ErrorCode::unavailable means not yet.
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
  if (arc % shard_.shard_count != shard_.index || !config.placement.owns(view.seat, key.bucket, arc)) {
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
