#include "node/repair/settlement.h"

#include "node/cluster/messages.h"
#include "node/peer/rpc.h"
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

SettingKey mark_setting(NodeId node, std::uint32_t shard) {
  return {"mark", std::to_string(static_cast<std::uint64_t>(node)), std::to_string(shard)};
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
