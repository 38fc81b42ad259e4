#pragma once

#include <memory>

#include "base/result.h"
#include "node/coordinator/requests.h"
#include "node/runtime/shard_context.h"
#include "ring/layout.h"

namespace kindred {

class Replica;

// Finds the one replica that applies a write: this node's if it is an owner, then another owner's, and as a last
// resort this node's as a stand-in. A write goes elsewhere only if it was refused or never sent, so it is never
// applied twice. A GuardedPut tries the owners strictly in order.
class WriteRouter {
 public:
  WriteRouter(ShardContext& shard, Replica& replica);

  void write(WriteRequest request, Callback<WriteResult> done);

 private:
  struct Attempt;

  [[nodiscard]] Status can_apply() const;
  void try_next(const std::shared_ptr<Attempt>& attempt);
  void probe(const std::shared_ptr<Attempt>& attempt, const std::vector<NodeId>& owners);
  void entrust(const std::shared_ptr<Attempt>& attempt, NodeId node);

  ShardContext& shard_;
  Replica& replica_;
};

}  // namespace kindred
