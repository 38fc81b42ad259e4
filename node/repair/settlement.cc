#include "node/repair/settlement.h"

#include "node/cluster/messages.h"
#include "node/runtime/async.h"

namespace kindred {
namespace {

using Positions = std::vector<std::uint32_t>;

void confirm(Store& store, const ConfirmTombstones& request, const Callback<Positions>& reply) {
  Positions lacking;
  for (std::uint32_t index = 0; index < request.keys.size(); ++index) {
    const Result<std::optional<StoredCopy>> copy = store.load(request.keys[index].key);
    if (!copy) return reply(copy.error());
    if (!*copy || (*copy)->live || (*copy)->header.version.digest != request.keys[index].digest)
      lacking.push_back(index);
  }
  store.database().when_durable(Durability::fsynced, then_say(std::move(lacking), reply));
}

void testify(ShardContext& shard, Store& store, const Releaser& releaser, const Refiler& refiler,
             const Callback<Testimony>& reply) {
  if (store.halted()) return reply(*store.halted());
  if (shard.view->config->phase != MovePhase::none || !refiler.groups_are_right()) {
    return reply(Error{ErrorCode::conflict, "keys are moving"});
  }
  store.change_state([](StoreState& state) { ++state.mark; });
  Testimony testimony{.mark = store.state().mark, .max_message_age = max_message_age(shard.options)};
  for (const Arc arc : arcs_of(shard)) {
    if (releaser.strays(arc) > 0 || store.state().unfilled.contains(arc)) testimony.unclean.insert(arc);
  }
  store.database().when_durable(Durability::fsynced, then_say(std::move(testimony), reply));
}

void check_mark(ShardContext& shard, Store& store) {
  const auto& entries = shard.view->settings->entries;
  const auto remembered = entries.find(mark_setting(shard.view->self, shard.index));
  if (store.halted() || remembered == entries.end() || remembered->second.stamp <= store.state().mark) return;
  const std::string why = "its data folder is older than the other members remember, so it may hold deleted values";
  store.halt({ErrorCode::unavailable, shard.options.name + " is starting afresh: " + why});
  shard.rpc.call({shard.view->self, 0}, StartAfresh{why}, [](const Status&) {});
}

}  // namespace

Testimony& Testimony::operator+=(const Testimony& other) {
  for (Arc arc = 0; arc < kArcCount; ++arc) {
    if (other.unclean.contains(arc)) unclean.insert(arc);
  }
  max_message_age = std::max(max_message_age, other.max_message_age);
  return *this;
}

SettingKey mark_setting(NodeId node, std::uint32_t shard) {
  return {"mark", std::to_string(static_cast<std::uint64_t>(node)), std::to_string(shard)};
}

void hear_members(ShardContext& shard, Settings also, Callback<Testimony> done) {
  struct Hearing {
    std::shared_ptr<const ClusterConfig> config;
    SpreadSettings marks;
    std::vector<Target> shards;
    Testimony sum;
  };
  auto hearing = std::make_shared<Hearing>(Hearing{shard.view->config, {std::move(also)}});
  for (const Member& member : hearing->config->members) {
    for (const Target witness : shards_of(member)) hearing->shards.push_back(witness);
  }
  const auto ask = [&shard, hearing](std::size_t index, const Callback<Ok>& next) {
    const auto weigh = [hearing, witness = hearing->shards[index], next](const Testimony& testimony) {
      hearing->marks.settings.entries[mark_setting(witness.node, witness.slot)] = {testimony.mark, ""};
      hearing->sum += testimony;
      next(Ok{});
    };
    shard.rpc.call(hearing->shards[index], Testify{}, on_success<Testimony>(next, weigh));
  };
  const auto tell = [&shard, hearing](std::size_t index, Callback<Ok> next) {
    shard.rpc.call({hearing->config->members[index].id, 0}, hearing->marks, std::move(next));
  };
  for_each_index(hearing->shards.size(), hearing->shards.size(), ask, on_success<Ok>(done, [hearing, tell, done](Ok) {
                   const std::size_t members = hearing->config->members.size();
                   for_each_index(members, members, tell, then_say(hearing->sum, done));
                 }));
}

void for_each_owner(const ClusterConfig& config, const std::vector<DeadKey>& keys,
                    const std::vector<std::size_t>& chosen, const OwnerVisit& visit, Callback<Ok> done) {
  std::map<Target, std::vector<std::size_t>> parts;
  for (const std::size_t index : chosen) {
    const Arc arc = config.arc_of(keys[index].key);
    for (const Seat seat : config.placement.owners(keys[index].key.bucket, arc)) {
      const Member& owner = *config.member(seat);
      parts[{owner.id, arc % owner.shards}].push_back(index);
    }
  }
  const std::vector<std::pair<Target, std::vector<std::size_t>>> list(parts.begin(), parts.end());
  const auto one_owner = [visit, list](std::size_t part, Callback<Ok> visited) {
    visit(list[part].first, list[part].second, std::move(visited));
  };
  for_each_index(list.size(), list.size(), one_owner, std::move(done));
}

void take_part_in_settlement(ShardContext& shard, Store& store, Replica& replica, const Releaser& releaser,
                             const Refiler& refiler) {
  shard.rpc.serve<ConfirmTombstones>([&](NodeId, const ConfirmTombstones& request, const Callback<Positions>& reply) {
    confirm(store, request, reply);
  });
  shard.rpc.serve<Testify>(
      [&](NodeId, Testify, const Callback<Testimony>& reply) { testify(shard, store, releaser, refiler, reply); });
  shard.rpc.serve<RemoveTombstones>([&](NodeId, const RemoveTombstones& request, const Callback<Ok>& reply) {
    for (const SettledKey& settled : request.keys) {
      if (const Status dropped = replica.drop_tombstones(settled.key, settled.dots); !dropped) return reply(dropped);
    }
    store.database().when_durable(Durability::configured, reply);
  });
  check_mark(shard, store);
  shard.view.subscribe([&](const ClusterView& before) {
    if (before.settings != shard.view->settings) check_mark(shard, store);
  });
}

}  // namespace kindred
