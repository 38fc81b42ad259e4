#include "node/service/lost_value_repair.h"

#include "node/coordinator/coordinator.h"
#include "node/service/lost_values.h"
#include "node/store/store.h"
#include "node/view/view.h"

namespace kindred {

LostValueRepair::LostValueRepair(ShardContext& shard, Store& store, Coordinator& coordinator)
    : store_(store),
      coordinator_(coordinator),
      job_(shard.loop, shard.log, "repair of lost values", shard.options.repair_interval, [this] { return run(); }) {
  store_.on_value_lost([this] { job_.wake(); });
  shard.view.subscribe([this, &shard](const ClusterView& before) {
    if (shard.view->up.size() > before.up.size() && store_.summaries().total().lost > 0) job_.wake();
  });
}

Async<Ok> LostValueRepair::run() {
  if (store_.summaries().total().lost == 0) co_return Ok{};
  // A key is listed only once its loss is committed.
  co_await store_.until_durable(Durability::configured);
  const auto read_from_all_owners = [this](const ObjectKey& key) {
    return Async<Ok>([this, key](const Callback<Ok>& done) {
      coordinator_.read({key, {.r = kMaxCopies}}, ignoring_value<ReadResult>(done));
    });
  };
  co_return co_await for_each_lost_key(store_, read_from_all_owners);
}

}  // namespace kindred
