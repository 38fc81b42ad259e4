#include "node/cluster/cluster_state.h"

#include <algorithm>

namespace kindred {

ClusterState::ClusterState(NodeRecords& records, std::function<void(const ClusterView&)> publish)
    : records_(records), publish_(std::move(publish)), view_(first_view(records)) {}

ClusterView ClusterState::first_view(const NodeRecords& records) {
  ClusterView view{.self = records.identity().id, .config = records.config(), .settings = records.settings()};
  if (const Member* self = view.config->member(view.self)) {
    view.seat = self->seat;
    view.up = {view.self};
  }
  return view;
}

void ClusterState::adopt(ClusterConfig config) {
  if (config.version <= view_.config->version) return;
  if (view_.config->version == 0) {
    view_.readiness = Readiness::starting;
    beats_waited_ = 0;
  }
  // One that leaves while it runs stays out, or the next commit would take it back. One that is started is wanted.
  // So is one whose name is still listed, under a later id: its folder was rolled back to before it took that id.
  const Member* was = view_.config->member(view_.self);
  const bool wanted =
      view_.readiness == Readiness::starting || (was != nullptr && config.member_named(was->name) != nullptr);
  const bool removed_while_away = config.member(view_.self) == nullptr && wanted;
  records_.set_config(std::move(config));
  if (removed_while_away) records_.retire("it was removed from the cluster while it was away");
  publish();
}

void ClusterState::merge(const Settings& settings) {
  if (records_.merge(settings)) publish();
}

void ClusterState::set_peers_up(std::vector<NodeId> peers) {
  peers_up_ = std::move(peers);
  publish();
}

void ClusterState::beat() {
  if (view_.readiness != Readiness::starting) return;
  ++beats_waited_;
  publish();
}

void ClusterState::publish() {
  const Readiness before = view_.readiness;
  view_ = first_view(records_);
  const bool member = !view_.up.empty();
  for (const NodeId peer : peers_up_) {
    if (member && view_.config->member(peer) != nullptr) view_.up.push_back(peer);
  }
  std::sort(view_.up.begin(), view_.up.end());

  const bool waiting =
      before == Readiness::starting && beats_waited_ <= kBeatsOfPatience && !(member && view_.all_up());
  view_.readiness = waiting ? Readiness::starting : member ? Readiness::ready : Readiness::outside;
  publish_(view_);
}

}  // namespace kindred
