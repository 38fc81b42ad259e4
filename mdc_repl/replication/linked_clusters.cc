#include "mdc_repl/replication/linked_clusters.h"

#include "base/text.h"

namespace kindred::replication {

LinkedClusters::LinkedClusters(ShardContext& local, ShardContext& remote) : local_(local), remote_(remote) {
  follow_settings();
  local_.view.subscribe([this](const ClusterView& before) {
    if (before.settings != local_.view->settings) follow_settings();
  });
}

void LinkedClusters::follow_settings() {
  clusters_ = linked_clusters_in(*local_.view->settings);
  auto everyone = std::make_shared<ClusterConfig>();
  for (const auto& [cluster, linked] : clusters_) {
    for (Member member : linked.config.members) {
      member.name = printable(member.name) + " of cluster " + printable(linked.config.name);
      everyone->members.push_back(std::move(member));
    }
  }
  remote_.view.publish({.self = local_.view->self, .config = std::move(everyone), .up = remote_.view->up});
}

void LinkedClusters::set_up(std::vector<NodeId> nodes) {
  remote_.view.publish({.self = local_.view->self, .config = remote_.view->config, .up = std::move(nodes)});
}

void LinkedClusters::subscribe(Task listener) {
  remote_.view.subscribe([listener = std::move(listener)](const ClusterView&) { listener(); });
}

const LinkedCluster* LinkedClusters::find(ClusterId cluster) const {
  const auto found = clusters_.find(cluster);
  return found == clusters_.end() ? nullptr : &found->second;
}

const LinkedCluster* LinkedClusters::cluster_of(NodeId node) const {
  for (const auto& [cluster, linked] : clusters_) {
    if (linked.config.member(node) != nullptr) return &linked;
  }
  return nullptr;
}

Result<const LinkedCluster*> LinkedClusters::destination_named(const std::string& link_name) const {
  for (const auto& [cluster, linked] : clusters_) {
    if (linked.outgoing && linked.outgoing->name == link_name) return &linked;
  }
  return Error{ErrorCode::not_found,
               "no link is named " + quote(link_name) + "; `kindred replication status` lists them"};
}

std::vector<NodeId> LinkedClusters::members_up(ClusterId cluster) const {
  std::vector<NodeId> nodes;
  if (const LinkedCluster* linked = find(cluster)) {
    for (const Member& member : linked->config.members) {
      if (remote_.view->is_up(member.id)) nodes.push_back(member.id);
    }
  }
  return nodes;
}

Result<Target> LinkedClusters::first_member_up(ClusterId cluster) const {
  const std::vector<NodeId> nodes = members_up(cluster);
  if (nodes.empty()) return Error{ErrorCode::unavailable, "no member of the other cluster answers"};
  return Target{nodes.front(), 0};
}

}  // namespace kindred::replication
