#pragma once

#include <memory>

#include "node/view/shard_context.h"

namespace kindred {

class Coordinator;
class Scanner;
class Service;
class Store;
class Traffic;
struct ClientParts;
struct ExtensionShard;
struct NodeFigures;
struct ShardParts;

// An event loop's share of a node: some arcs, their store, and the duties that serve them. Any shard coordinates
// requests for any key, and one without a store does only that. Everything here is used on the shard's own loop only.
class Shard {
 public:
  explicit Shard(std::unique_ptr<ShardParts> parts);
  explicit Shard(ShardContext& without_store);
  ~Shard();

  ShardContext& context();
  Service& service();
  Coordinator& coordinator();
  Scanner& scanner();
  Store* store();  // Null if it has none.
  [[nodiscard]] const std::shared_ptr<Traffic>& traffic() const;
  [[nodiscard]] NodeFigures figures() const;
  ExtensionShard extension();  // It must have a store.

 private:
  std::unique_ptr<ShardParts> parts_;  // Null without a store.
  std::shared_ptr<ClientParts> clients_;
};

}  // namespace kindred
