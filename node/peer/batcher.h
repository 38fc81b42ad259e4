#pragma once

#include <functional>
#include <map>
#include <vector>

#include "node/peer/envelope.h"
#include "node/runtime/loop.h"

namespace kindred {

// Decides when a shard's envelopes leave. A frame costs far more than an envelope, so a busy shard fills its frames,
// while a quiet one sends at once:
//
// - A request waits if nothing has come from the peer since the last requests were sent to it.
// - An envelope that `can_wait` leaves with the next for its peer.
// - Nothing waits longer than a millisecond, and a peer's envelopes keep their order.
class Batcher {
 public:
  using Send = std::function<void(std::vector<Parcel>)>;

  Batcher(Loop& loop, NodeId self, Send send) : loop_(loop), self_(self), send_(std::move(send)) {}

  void take(Parcel envelope);
  void heard_from(NodeId node);

 private:
  struct Peer {
    std::vector<Parcel> waiting;
    bool has_request = false;  // Among those waiting is a request without `can_wait`.
    bool due = false;
    bool owes_answer = false;
  };

  void make_due(Peer& peer);
  void send_due();
  void watch();

  Loop& loop_;
  NodeId self_;
  Send send_;
  std::map<NodeId, Peer> peers_;
  std::vector<Peer*> due_;
  bool watching_ = false;
};

}  // namespace kindred
