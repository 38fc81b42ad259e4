#include "node/coordinator/timeline.h"

namespace kindred {

void Timeline::add(NodeId replica, std::optional<Instant> answered) {
  if (!answers_.empty()) answers_ += ", ";
  answers_ += shard_.view->name_of(replica);
  answers_ += answered ? fmt::format(" answered after {} ms", (*answered - began_) / std::chrono::milliseconds(1))
                       : " has not answered";
}

std::string Timeline::text() const {
  const std::string stalls = shard_.loop.stalls.describe_since(began_);
  return stalls.empty() ? answers_ : fmt::format("{}; on {}, {}", answers_, shard_.options.name, stalls);
}

}  // namespace kindred
