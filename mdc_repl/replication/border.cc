#include "mdc_repl/replication/border.h"

#include "base/text.h"

namespace kindred::replication {

Border::Border(ShardContext& home, Rpc::Send send)
    : home_(home),
      rpc_(home.loop, view_, home.view->self, home.index, std::move(send)),
      abroad_{home.options, home.index, home.shard_count, home.loop, home.log, rpc_, view_} {
  follow_settings();
  home_.view.subscribe([this](const ClusterView& before) {
    if (before.settings != home_.view->settings) follow_settings();
  });
}

void Border::follow_settings() {
  neighbours_ = neighbours_in(*home_.view->settings);
  auto everyone = std::make_shared<ClusterConfig>();
  for (const auto& [cluster, neighbour] : neighbours_) {
    for (Member member : neighbour.chart.members) {
      member.name = printable(member.name) + " of cluster " + printable(neighbour.chart.name);
      everyone->members.push_back(std::move(member));
    }
  }
  view_.publish({.config = std::move(everyone), .up = view_->up});
}

void Border::set_up(std::vector<NodeId> nodes) { view_.publish({.config = view_->config, .up = std::move(nodes)}); }

void Border::subscribe(Task listener) {
  view_.subscribe([listener = std::move(listener)](const ClusterView&) { listener(); });
}

const Neighbour* Border::find(ClusterId cluster) const {
  const auto found = neighbours_.find(cluster);
  return found == neighbours_.end() ? nullptr : &found->second;
}

const Neighbour* Border::cluster_of(NodeId node) const {
  for (const auto& [cluster, neighbour] : neighbours_) {
    if (neighbour.chart.member(node) != nullptr) return &neighbour;
  }
  return nullptr;
}

Result<const Neighbour*> Border::destination_named(const std::string& link_name) const {
  for (const auto& [cluster, neighbour] : neighbours_) {
    if (neighbour.outgoing && neighbour.outgoing->name == link_name) return &neighbour;
  }
  return Error{ErrorCode::not_found,
               "no link is named " + quote(link_name) + "; `kindred replication status` lists them"};
}

std::vector<NodeId> Border::members_up(ClusterId cluster) const {
  std::vector<NodeId> nodes;
  if (const Neighbour* neighbour = find(cluster)) {
    for (const Member& member : neighbour->chart.members) {
      if (view_->is_up(member.id)) nodes.push_back(member.id);
    }
  }
  return nodes;
}

Result<Target> Border::spokesman_of(ClusterId cluster) const {
  const std::vector<NodeId> nodes = members_up(cluster);
  if (nodes.empty()) return Error{ErrorCode::unavailable, "no member of the other cluster answers"};
  return Target{nodes.front(), 0};
}

}  // namespace kindred::replication
