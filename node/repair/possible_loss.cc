#include "node/repair/possible_loss.h"

namespace kindred {
namespace {

void set_possibly_lost(Store& store, const ArcsByCopies& lost) {
  if (lost == store.state().possibly_lost || store.halted()) return;
  store.change_state([&lost](StoreState& state) { state.possibly_lost = lost; });
}

}  // namespace

ArcsByCopies owned_arcs(const ShardContext& shard) {
  const ClusterView& view = *shard.view;
  ArcsByCopies owned;
  if (view.config->member(view.self) == nullptr) return owned;
  const std::set<std::uint32_t> counts = view.config->copy_counts();
  for (const Arc arc : arcs_of(shard)) {
    for (auto copies = counts.upper_bound(view.config->placement.rank(view.seat, arc)); copies != counts.end();
         ++copies)
      owned.insert(arc, *copies);
  }
  return owned;
}

void vouch_for(Store& store, const ArcsByCopies& arcs) {
  ArcsByCopies lost = store.state().possibly_lost;
  lost.keep_if([&arcs](Arc arc, std::uint32_t copies) { return !arcs.contains(arc, copies); });
  set_possibly_lost(store, lost);
}

void move_possible_loss(const ShardContext& shard, Store& store, const ClusterConfig& before) {
  const ArcsByCopies& was_lost = store.state().possibly_lost;
  if (was_lost.empty()) return;
  const ClusterConfig& config = *shard.view->config;
  ArcsByCopies lost = was_lost;
  before.placement.copies.for_each_change(config.placement.copies, [&](std::uint32_t from, std::uint32_t to) {
    if (const auto arcs = was_lost.sets.find(from); arcs != was_lost.sets.end()) lost.sets[to].merge(arcs->second);
  });
  if (!config.other) lost.keep_if(std::bind_front(&ArcsByCopies::contains, owned_arcs(shard)));
  set_possibly_lost(store, lost);
}

}  // namespace kindred
