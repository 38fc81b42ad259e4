#pragma once

#include <map>
#include <memory>
#include <vector>

#include "node/coordinator/route.h"
#include "node/runtime/loop.h"

namespace kindred {

// Lets a busy shard count on only as many owners as a request needs, and turn to the others if those are slow.
class Hedge {
 public:
  class Read {
   public:
    virtual ~Read() = default;
    virtual void ask_everyone() = 0;
  };

  explicit Hedge(Loop& loop) : loop_(loop) {}

  // Some reads ask every owner from the start, so that reads go on repairing. On a quiet shard they all do.
  [[nodiscard]] bool is_turn_to_ask_everyone();

  // Tells the read to ask everyone if it is still there in a few milliseconds.
  void watch(std::weak_ptr<Read> read);

  void note_slow(NodeId node) { slow_[node] = loop_.now(); }

  // Up to `count` of the owners that are up, the best first. A node keeps to the same peers, so that its requests share
  // frames, unless they have lately been slow.
  [[nodiscard]] std::vector<NodeId> best_owners(NodeId self, const std::vector<RouteEntry>& entries,
                                                std::size_t count) const;

 private:
  void look();

  Loop& loop_;
  Instant next_turn_{};
  std::vector<std::weak_ptr<Read>> young_;
  std::vector<std::weak_ptr<Read>> old_;
  bool watching_ = false;
  std::map<NodeId, Instant> slow_;  // When each was last slow, if lately.
};

}  // namespace kindred
