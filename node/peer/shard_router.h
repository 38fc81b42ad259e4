#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "node/peer/carrier.h"
#include "node/peer/links.h"
#include "node/peer/rpc.h"
#include "node/runtime/host.h"

namespace kindred {

// Connects a node's shards to each other and to one group of peers. It is the only part of a node that spans threads,
// and it does so by posting to their loops.
class ShardRouter {
 public:
  // For the members of this cluster.
  ShardRouter(const NodeOptions& options, Host& host, std::uint32_t store_count, const ClusterView& first_view);

  // For another group, whose peers the caller sets. Each shard gets a further Rpc and view for it, so those peers can
  // reach only the messages that are served there.
  ShardRouter(ShardRouter& members, const LinkRules& rules);

  ShardContext& context(std::size_t shard) { return shards_[shard]->context; }
  Links& links() { return *links_; }

  // These are called on the first shard's loop. `task` runs on each shard's, with its index.
  void on_each_shard(const std::function<void(std::uint32_t)>& task);
  void publish(const ClusterView& view);

 private:
  struct ShardEnd {
    ShardEnd(ShardRouter& router, const NodeOptions& options, std::uint32_t index, std::uint32_t store_count);

    ViewFeed view;
    Rpc rpc;
    ShardContext context;
  };

  void add_shards(const NodeOptions& options, std::uint32_t store_count, const ClusterView& first_view);
  void add_links(std::deque<Framer>& framers);
  void follow_members();
  void end_calls_to(NodeId node);
  void send(std::uint32_t from, std::vector<Parcel> parcels);
  void deliver(std::uint32_t from, std::vector<Parcel> parcels, bool packed);
  void run_on(std::uint32_t shard, std::uint32_t from, Task task);

  Host& host_;
  NodeId self_;
  LinkRules rules_;
  std::vector<std::unique_ptr<ShardEnd>> shards_;

  // One of each for each loop. The members' router has the framers that all groups use.
  std::deque<Framer> framers_;
  std::deque<Carrier> carriers_;
  std::optional<Links> links_;
};

}  // namespace kindred
