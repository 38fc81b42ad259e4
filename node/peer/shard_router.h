#pragma once

#include <memory>
#include <vector>

#include "node/peer/links.h"
#include "node/peer/rpc.h"
#include "node/runtime/host.h"

namespace kindred {

// Connects a node's shards to each other and, through the first one's loop, to the other members. It is the only
// part of a node that spans threads, and it does so only by posting to their loops.
class ShardRouter {
 public:
  ShardRouter(const NodeOptions& options, Host& host, std::uint32_t shard_count, const ClusterView& first_view);

  ShardContext& context(std::size_t shard) { return lines_[shard]->context; }
  Links& links() { return *links_; }

  // Called on the first shard's loop.
  void publish(const ClusterView& view);

 private:
  struct Line {
    Line(ShardRouter& board, const NodeOptions& options, Host& host, std::uint32_t index, std::uint32_t count);

    ViewFeed view;
    Rpc rpc;
    ShardContext context;
  };

  void send(std::uint32_t from, std::vector<Envelope> envelopes);
  void deliver(std::uint32_t from, std::vector<Envelope> envelopes);
  void run_on(std::uint32_t shard, std::uint32_t from, Task task);

  NodeId self_;
  std::vector<std::unique_ptr<Line>> lines_;
  std::unique_ptr<Links> links_;
};

}  // namespace kindred
