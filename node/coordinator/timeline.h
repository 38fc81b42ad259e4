#pragma once

#include <optional>
#include <string>

#include "node/view/shard_context.h"
#include "node/view/view.h"

namespace kindred {

// Says where the time of a slow request went: when each replica answered, and what stalled its shard meanwhile.
class Timeline {
 public:
  Timeline(const ShardContext& shard, Instant began) : shard_(shard), began_(began) {}

  [[nodiscard]] bool is_slow() const { return shard_.loop.now() - began_ >= shard_.options.limits.slow_request; }

  void add(NodeId replica, std::optional<Instant> answered);

  // "n1 answered after 612 ms, n2 has not answered; on n1, a commit to the disk took 610 ms"
  [[nodiscard]] std::string text() const;

 private:
  const ShardContext& shard_;
  Instant began_;
  std::string answers_;
};

}  // namespace kindred
