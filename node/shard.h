#pragma once

#include <memory>

#include "node/view/shard_context.h"

namespace kindred {

class Coordinator;
class Scanner;
class Service;
class Store;
class Traffic;
struct ExtensionShard;
struct NodeFigures;
struct ShardParts;

// An event loop's share of a node: some arcs, their store, and the duties that serve them. Any shard coordinates
// requests for any key. Everything here is used on the shard's own loop only.
class Shard {
 public:
  explicit Shard(std::unique_ptr<ShardParts> parts);
  ~Shard();

  ShardContext& context();
  Service& service();
  Coordinator& coordinator();
  Scanner& scanner();
  Store& store();
  [[nodiscard]] const std::shared_ptr<Traffic>& traffic() const;
  [[nodiscard]] NodeFigures figures() const;
  ExtensionShard extension();

 private:
  std::unique_ptr<ShardParts> parts_;
};

}  // namespace kindred
