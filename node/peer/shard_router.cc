#include "node/peer/shard_router.h"

#include "node/view/addresses.h"

namespace kindred {

ShardRouter::ShardEnd::ShardEnd(ShardRouter& router, const NodeOptions& options, std::uint32_t index,
                                std::uint32_t count)
    : rpc(router.host_.loop(index), view, router.self_, index, std::bind_front(&ShardRouter::send, &router, index)),
      context{options, index, count, router.host_.loop(index), router.host_.log(), rpc, view} {}

ShardRouter::ShardRouter(const NodeOptions& options, Host& host, std::uint32_t shard_count,
                         const ClusterView& first_view)
    : host_(host), self_(first_view.self) {
  add_shards(options, shard_count, first_view);
  framer_.emplace(context(0), host.transport());
  links_.emplace(context(0), *framer_, rules_, std::bind_front(&ShardRouter::deliver, this, 0U));
  follow_members();
  context(0).view.subscribe([this, &view = context(0).view](const ClusterView& before) {
    if (before.config != view->config || before.settings != view->settings) follow_members();
  });
}

ShardRouter::ShardRouter(ShardRouter& members, const LinkRules& rules)
    : host_(members.host_), self_(members.self_), rules_(rules) {
  add_shards(members.context(0).options, members.context(0).shard_count, {.self = self_});
  links_.emplace(context(0), members.links().framer(), rules_, std::bind_front(&ShardRouter::deliver, this, 0U));
}

void ShardRouter::add_shards(const NodeOptions& options, std::uint32_t count, const ClusterView& first_view) {
  for (std::uint32_t index = 0; index < count; ++index) {
    shards_.push_back(std::make_unique<ShardEnd>(*this, options, index, count));
    shards_.back()->view.publish(first_view);
  }
}

void ShardRouter::follow_members() {
  const ClusterView& view = *context(0).view;
  std::map<NodeId, Links::Peer> peers;
  for (const Member& member : view.config->members) {
    peers[member.id] = {{addresses_of(view, member).peer}, view.config->cluster};
  }
  if (peers.erase(self_) == 0) peers.clear();  // A node that is no member has no links.
  links_->set_peers(peers);
  for (const auto& [node, peer] : peers) links_->suggest_address(node, peer.endpoint.address);
}

void ShardRouter::run_on(std::uint32_t shard, std::uint32_t from, Task task) {
  shard == from ? task() : context(shard).loop.post(std::move(task));
}

// The first shard comes last: a message that it sends about a change must not reach another shard before the change.
void ShardRouter::on_each_shard(const std::function<void(std::uint32_t)>& task) {
  for (auto shard = static_cast<std::uint32_t>(shards_.size()); shard-- > 0;) {
    run_on(shard, 0, [task, shard] { task(shard); });
  }
}

void ShardRouter::publish(const ClusterView& view) {
  on_each_shard([this, view](std::uint32_t shard) { shards_[shard]->view.publish(view); });
}

void ShardRouter::send(std::uint32_t from, std::vector<Envelope> envelopes) {
  std::vector<Envelope> local;
  const auto is_local = [this](const Envelope& envelope) { return envelope.peer == self_; };
  for (Envelope& envelope : envelopes) {
    if (is_local(envelope)) {
      local.push_back(std::move(envelope));
    } else if (rules_.pack != nullptr) {
      rules_.pack(envelope);
    }
  }
  std::erase_if(envelopes, is_local);
  if (!envelopes.empty()) {
    run_on(0, from, [this, remote = std::move(envelopes)]() mutable { links_->send(std::move(remote)); });
  }
  if (!local.empty()) deliver(from, std::move(local), false);
}

void ShardRouter::deliver(std::uint32_t from, std::vector<Envelope> envelopes, bool packed) {
  std::vector<std::vector<Envelope>> sorted(shards_.size());
  if (shards_.size() == 1) {
    sorted.front() = std::move(envelopes);
  } else {
    for (Envelope& envelope : envelopes) sorted[envelope.slot % shards_.size()].push_back(std::move(envelope));
  }
  const auto unpack = packed ? rules_.unpack : nullptr;
  for (std::uint32_t shard = 0; shard < shards_.size(); ++shard) {
    if (sorted[shard].empty()) continue;
    run_on(shard, from, [this, shard, unpack, batch = std::move(sorted[shard])]() mutable {
      for (Envelope& envelope : batch) {
        if (unpack == nullptr || unpack(envelope)) shards_[shard]->rpc.receive(std::move(envelope));
      }
    });
  }
}

}  // namespace kindred
