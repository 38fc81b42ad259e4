#include "node/peer/shard_router.h"

#include "node/view/addresses.h"

namespace kindred {

ShardRouter::ShardEnd::ShardEnd(ShardRouter& router, const NodeOptions& options, std::uint32_t index,
                                std::uint32_t store_count)
    : rpc(router.host_.loop(index), view, router.self_, index, std::bind_front(&ShardRouter::send, &router, index)),
      context{options, index, store_count, router.host_.loop(index), router.host_.log(), rpc, view} {}

ShardRouter::ShardRouter(const NodeOptions& options, Host& host, std::uint32_t store_count,
                         const ClusterView& first_view)
    : host_(host), self_(first_view.self) {
  add_shards(options, store_count, first_view);
  framers_.emplace_back(context(0), host.transport(0));
  for (std::uint32_t loop = 1; loop < options.loops; ++loop) {
    framers_.emplace_back(context(loop), host.transport(loop), framers_.front());
  }
  add_links(framers_);
  follow_members();
  context(0).view.subscribe([this, &view = context(0).view](const ClusterView& before) {
    if (before.config != view->config || before.settings != view->settings) follow_members();
  });
}

ShardRouter::ShardRouter(ShardRouter& members, const LinkRules& rules)
    : host_(members.host_), self_(members.self_), rules_(rules) {
  add_shards(members.context(0).options, members.context(0).store_count, {.self = self_});
  add_links(members.framers_);
}

void ShardRouter::add_shards(const NodeOptions& options, std::uint32_t store_count, const ClusterView& first_view) {
  for (std::uint32_t index = 0; index < std::max(store_count, options.loops); ++index) {
    shards_.push_back(std::make_unique<ShardEnd>(*this, options, index, store_count));
    shards_.back()->view.publish(first_view);
  }
}

void ShardRouter::add_links(std::deque<Framer>& framers) {
  for (std::uint32_t loop = 0; loop < framers.size(); ++loop) {
    Carrier::Outlets outlets{.deliver = std::bind_front(&ShardRouter::deliver, this, loop)};
    outlets.heard = [this, loop](const Stamp& stamp) { run_on(0, loop, [this, stamp] { links_->heard(stamp); }); };
    const auto relay = [this](std::vector<Envelope> envelopes) {
      context(0).loop.post([this, batch = std::move(envelopes)]() mutable { carriers_[0].send(std::move(batch)); });
    };
    if (loop > 0) outlets.relay = relay;
    carriers_.emplace_back(context(loop), framers[loop], rules_, std::move(outlets));
  }
  const auto tell_carriers = [this](NodeId node, const std::optional<LinkState>& state) {
    for (std::uint32_t loop = 0; loop < carriers_.size(); ++loop) {
      run_on(loop, 0, [&carrier = carriers_[loop], node, state] { carrier.follow(node, state); });
    }
  };
  links_.emplace(context(0), framers.front(), rules_,
                 Links::Outlets{tell_carriers, std::bind_front(&ShardRouter::end_calls_to, this)});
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

void ShardRouter::end_calls_to(NodeId node) {
  std::vector<Parcel> notices;
  for (std::uint32_t shard = 0; shard < shards_.size(); ++shard) {
    notices.push_back({{node, MessageKind::peer_lost, own_slot(shard)}});
  }
  deliver(0, std::move(notices), false);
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

void ShardRouter::send(std::uint32_t from, std::vector<Parcel> parcels) {
  std::vector<Envelope> remote;
  remote.reserve(parcels.size());
  const auto is_remote = [this](const Parcel& parcel) { return parcel.peer != self_; };
  for (Parcel& parcel : parcels) {
    if (!is_remote(parcel)) continue;
    Envelope& envelope = parcel;
    if (rules_.pack != nullptr) rules_.pack(envelope);
    remote.push_back(std::move(envelope));
  }
  std::erase_if(parcels, is_remote);
  if (!remote.empty()) carriers_[from % carriers_.size()].send(std::move(remote));
  if (!parcels.empty()) deliver(from, std::move(parcels), false);
}

void ShardRouter::deliver(std::uint32_t from, std::vector<Parcel> parcels, bool packed) {
  std::vector<std::vector<Parcel>> sorted(shards_.size());
  if (shards_.size() == 1) {
    sorted.front() = std::move(parcels);
  } else {
    const std::uint32_t stores = shards_.front()->context.store_count;
    for (Parcel& parcel : parcels) sorted[shard_at(parcel.slot, stores, shards_.size())].push_back(std::move(parcel));
  }
  const auto unpack = packed ? rules_.unpack : nullptr;
  // This loop's own come last, so that the others can start meanwhile.
  for (std::size_t step = 1; step <= shards_.size(); ++step) {
    const auto shard = static_cast<std::uint32_t>((from + step) % shards_.size());
    if (sorted[shard].empty()) continue;
    run_on(shard, from, [this, shard, unpack, batch = std::move(sorted[shard])]() mutable {
      for (Parcel& parcel : batch) {
        if (unpack == nullptr || unpack(parcel)) shards_[shard]->rpc.receive(std::move(parcel));
      }
    });
  }
}

}  // namespace kindred
