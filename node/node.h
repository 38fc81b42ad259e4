#pragma once

#include <memory>
#include <vector>

#include "base/result.h"
#include "node/runtime/host.h"
#include "node/view/options.h"

namespace kindred {

class Admin;
class Control;
class NodeRecords;
class Shard;
class ShardRouter;
struct ExtensionPoints;

// One member of a cluster: its shards, and the control duties that share the first shard's loop. It does no I/O but
// through its Host, whose loops must be stopped before the node is destroyed.
class Node {
 public:
  // Opens the data folder, or makes it, and schedules the node's first work on the host's loops. `folder_id` is any
  // text that is the same at each start and differs for a copy of the folder.
  static Result<std::unique_ptr<Node>> open(NodeOptions options, Host& host, std::string folder_id);
  ~Node();

  // Those with a store come first. The first loop_count() are each on a loop of their own, and take the clients.
  [[nodiscard]] std::size_t shard_count() const { return shards_.size(); }
  [[nodiscard]] std::size_t store_count() const { return options_.stores; }
  [[nodiscard]] std::size_t loop_count() const { return options_.loops; }

  // Each is used on its own loop only.
  Shard& shard(std::size_t index) { return *shards_[index]; }

  // Used on the first shard's loop only.
  Admin& admin();

  // See node/extension.h.
  ExtensionPoints extension_points();

 private:
  explicit Node(NodeOptions options);

  NodeOptions options_;
  std::unique_ptr<NodeRecords> records_;
  std::unique_ptr<ShardRouter> router_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::unique_ptr<Control> control_;
};

}  // namespace kindred
